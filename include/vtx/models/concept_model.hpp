#pragma once

#include <memory>
#include <string_view>

#include <vtx/encoders/towers.hpp>
#include <vtx/models/retrieval_model.hpp>
#include <vtx/samplers/one_per_second.hpp>

namespace vtx {

/// Retrieval with no training and no joint space: an image classifier says which classes a clip shows, and a
/// text tower says what their names mean. With cₖ the unit embedding of "a video of <class k>" and c̄ their
/// mean, and before scaling to unit length,
///
///     clip   Σₖ pₖ (cₖ − c̄), where p is the mean over frames of softmax(logits / 4)
///     query  its unit embedding − c̄
///
/// It departs from RetrievalModel in one way: clips are centred on their collection, so `scores` must be
/// given all of them at once.
class ConceptModel : public RetrievalModel {
 public:
  static constexpr std::string_view name = "concepts";
  using DefaultTowers = Towers<ViTB16, MultilingualClipText>;
  using Frames = OnePerSecond<12>;

  /// `visual` has a classifier with labels. `cache` keeps their embeddings.
  ConceptModel(std::shared_ptr<VisualTower> visual, std::shared_ptr<TextTower> text, const TensorCache& cache,
               FrameSampling frames = frame_sampling<Frames>());

  Encoded embed(std::span<const Sample> samples, const TensorCache& cache, Problems& problems) const override;
  Encoded embed(std::span<const std::string> queries, const TensorCache& cache) const override;
  /// The inner products of the queries and the `centred` clips.
  at::Tensor scores(const Encoded& queries, const Encoded& clips) const override;
  bool reads_parts() const override { return false; }

  /// Clips' `whole` vectors [clips, width] as they are scored in a collection whose mean is `mean`.
  static at::Tensor centred(const at::Tensor& clips, const at::Tensor& mean);

 private:
  std::shared_ptr<VisualTower> visual_;
  std::shared_ptr<TextTower> text_;
  FrameSampling frames_;
  at::Tensor class_mean_, classes_;  // c̄, and cₖ − c̄ as [classes, width]
};

/// On the default towers.
std::shared_ptr<ConceptModel> load_concept_model(Runtime runtime, FrameSampling frames);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/models/impl/concept_model.ipp>
#endif
