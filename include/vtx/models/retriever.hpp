#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>

#include <vtx/encoders/temporal.hpp>
#include <vtx/encoders/text_tower.hpp>
#include <vtx/encoders/visual_tower.hpp>
#include <vtx/losses/similarity.hpp>
#include <vtx/models/retrieval_model.hpp>
#include <vtx/nn/keyed.hpp>
#include <vtx/nn/projection.hpp>
#include <vtx/samplers/frame_sampler.hpp>

namespace vtx {

struct RetrieverParts {
  std::shared_ptr<VisualTower> visual;
  std::shared_ptr<TextTower> text;
  FrameSampling frames;
  PartFactory<TemporalEncoder> temporal;
  PartFactory<Similarity> similarity;
  int max_words = 32;  ///< tokens, the special ones included
  /// Of the space that both towers are projected into; 0 compares their own outputs.
  std::int64_t projection_width = 0;
};

/// Two towers under a small trainable head: every DualEncoder with its policies erased.
class Retriever : public Module, public RetrievalModel {
 public:
  Retriever(RetrieverParts parts, Random random);

  Encoded embed(std::span<const Sample> samples, const TensorCache& cache, Problems& problems) const override;
  Encoded embed(std::span<const std::string> queries, const TensorCache& cache) const override;

  const RetrieverParts& parts() const { return parts_; }
  /// All but the towers.
  const Module& head() const { return *head_; }

  /// Whether the similarity scores padding too. Every text then has `padded_length` parts.
  bool pads() const { return similarity_->grain() == Grain::padded; }
  int padded_length() const { return std::min(parts_.max_words, parts_.text->max_tokens); }

  /// The text tower's features, padded if need be: of unpadded ids and differentiable, or of any number of
  /// texts, through the cache and without gradients.
  Encoded text_features(const Ragged& ids) const;
  Encoded text_features(std::span<const std::string> texts, const TensorCache& cache) const;

  /// Gives the projections, if there are any, the statistics of training features [rows, tower width].
  void standardise_on(const at::Tensor& frames, const at::Tensor& tokens);
  /// Then starts them from maps that were found in another way, as Projection::start_from does.
  void start_projections(const at::Tensor& frame_map, const at::Tensor& frame_bias,
                         const at::Tensor& token_map, const at::Tensor& token_bias);

  /// From the towers' features, on any device, to what the similarity reads, on the towers'.
  /// `dropout` has a key for each clip or text.
  /// `frames` are the real ones; if padding is scored, the visual tower's blank frame is added here, with its
  /// gradient.
  Encoded embed_clips(const Ragged& frames, KeyedDropout dropout = {}) const;
  Encoded embed_texts(const Encoded& features, KeyedDropout dropout = {}) const;

  /// Scores times the learned scale, [texts, clips], for a loss. `keys` seed the similarity's own dropout.
  at::Tensor logits(const Encoded& texts, const Encoded& clips, PairKeys keys = {}) const;
  /// Unscaled scores of any number of pairs: in tiles, on all cores and without gradients. The inputs may be
  /// on any device, and the result is on the host.
  at::Tensor scores(const Encoded& texts, const Encoded& clips) const override;
  bool reads_parts() const override;

  /// 1 for a similarity that gives logits itself.
  double logit_scale() const;
  /// Keeps the scale at or below 100, as CLIP does.
  void limit_scale();

 private:
  at::ScalarType dtype() const { return dtype_of(parts_.visual->runtime.precision); }
  c10::Device device() const { return parts_.visual->runtime.device; }
  at::Tensor blank_frame() const;

  RetrieverParts parts_;
  std::shared_ptr<Module> head_;
  std::shared_ptr<Projection> frame_projection_, token_projection_;
  std::shared_ptr<TemporalEncoder> temporal_;
  std::shared_ptr<Similarity> similarity_;
  at::Tensor log_scale_;
  mutable std::mutex blank_mutex_;
  mutable at::Tensor blank_frame_;  // kept while the visual tower is frozen
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/models/impl/retriever.ipp>
#endif
