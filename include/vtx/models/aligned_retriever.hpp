#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <vtx/encoders/fused_towers.hpp>
#include <vtx/models/retrieval_model.hpp>
#include <vtx/nn/token_bag.hpp>

namespace vtx {

/// One way to compare a query with a clip: the cosine of a map of each.
struct Evidence {
  std::string name;
  double weight;
  AffineMap query;  ///< on AlignedRetriever::text_features
  AffineMap clip;   ///< on AlignedRetriever::clip_features
};

/// Frozen towers under maps that were solved for in closed form. For a query q and a clip v,
///
///     s(q, v) = Σ weight·cos(query(q), clip(v))      over the evidence
///     score   = s(q, v) − ln Σ_b exp(β·s(b, v)) / β  over a bank of training captions b
///
/// The second term is QB-Norm's inverted softmax (Bogolin et al. 2022). It holds back a clip that suits every
/// caption, and since it is the clip's alone, it becomes one more coordinate of the clip's vector.
class AlignedRetriever : public RetrievalModel {
 public:
  static constexpr std::string_view architecture = "aligned";
  /// Of the class probabilities.
  static constexpr double temperature = 2;

  AlignedRetriever(FusedVisual visual_towers, FusedText text_towers)
      : visual(std::move(visual_towers)), text(std::move(text_towers)) {}

  FusedVisual visual;
  FusedText text;
  TokenBag bag;  ///< of the last text tower's tokens, in lower case
  std::vector<Evidence> evidence;
  at::Tensor bank;  ///< [captions, width], from `query_vectors`; undefined for no hub term
  double beta = 0;

  /// [clips, width]: the fused towers' vector, and then the mean class probabilities of each tower that has
  /// named classes.
  at::Tensor clip_features(std::span<const Sample> samples, const TensorCache& cache,
                           Problems& problems) const;
  /// The names of those classes.
  std::vector<std::string> class_labels() const;
  Ragged bag_tokens(std::span<const std::string> sentences) const;
  TextFeatures text_features(std::span<const std::string> sentences, const TensorCache& cache) const {
    return {text.embed(sentences, cache), bag(bag_tokens(sentences))};
  }
  /// Each evidence's unit vector times its weight, side by side.
  at::Tensor query_vectors(const TextFeatures& features) const;
  /// From FusedVisual::frame_features.
  Encoded embed_clips(std::span<const Ragged> frames) const;

  Encoded embed(std::span<const Sample> samples, const TensorCache& cache, Problems& problems) const override;
  Encoded embed(std::span<const std::string> queries, const TensorCache& cache) const override;
  at::Tensor scores(const Encoded& queries, const Encoded& clips) const override;
  bool reads_parts() const override { return false; }
  at::Tensor content_of(const at::Tensor& whole) const override;

  /// All that was fitted, under the names that `save` gives it.
  TensorMap state() const;
  void save(const Path& folder) const;
  static std::shared_ptr<AlignedRetriever> load(const Json& description, const Path& folder, Runtime runtime);

 private:
  at::Tensor join_clip_features(std::span<const Ragged> frames) const;
};

/// Retrieval by towers that meet in closed form. Each argument is a tower type, or a Fused list of them.
template <class VisualTowers, class TextTowers>
struct Aligned {
  using Family = AlignedRetriever;
  using Visual = VisualTowers;
  using Text = TextTowers;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/models/impl/aligned_retriever.ipp>
#endif
