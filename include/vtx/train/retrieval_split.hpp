#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <vtx/data/sample.hpp>
#include <vtx/encoders/encode_clips.hpp>
#include <vtx/metrics/retrieval_ranks.hpp>
#include <vtx/models/retriever.hpp>
#include <vtx/train/memory_plan.hpp>

namespace vtx {

/// One split as a retriever's head reads it. A frozen tower runs once, here, through the cache. For one that
/// is being trained, clips are decoded and captions tokenised once, and the tower runs on each request.
///
/// Captions are numbered through the split, clip by clip.
class RetrievalSplit {
 public:
  /// A clip that cannot be read goes to `problems`, and the split is then unusable. `model` must outlive the
  /// split.
  RetrievalSplit(const Retriever& model, std::span<const Sample> samples, const TensorCache& cache,
                 Problems& problems, double stem_cache_gib = default_stem_cache_gib);

  std::span<const std::int64_t> captions_per_clip() const { return captions_per_clip_; }
  std::span<const std::int64_t> clip_of_caption() const { return clip_of_caption_; }
  std::int64_t first_caption(std::int64_t clip) const { return first_caption_[clip]; }

  /// The features carry no graph. Those of a tower that is being trained are leaves, whose gradients
  /// `back_propagate` then takes through the tower a chunk at a time: memory does not grow with the batch,
  /// and every pair keeps all its negatives (Gao et al. 2021).
  Ragged frame_features(std::span<const std::int64_t> clips) const;
  Encoded text_features(std::span<const std::int64_t> captions) const;
  void back_propagate(std::span<const std::int64_t> clips, const Ragged& features) const;
  void back_propagate(std::span<const std::int64_t> captions, const Encoded& features) const;

  /// Of every caption against every clip, with the head's present weights.
  xt::xtensor<float, 2> scores() const;
  RetrievalRanks ranks() const { return rank_retrieval(scores(), clip_of_caption_); }

 private:
  at::Tensor pixels_of(std::int64_t clip) const;

  const Retriever& model_;
  FrameSource source_;
  std::vector<Clip> clips_;
  std::vector<std::int64_t> captions_per_clip_, first_caption_, clip_of_caption_;
  Ragged frames_;     // if the visual tower is frozen
  Encoded texts_;     // if the text tower is frozen
  Ragged token_ids_;  // if it is not
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/train/impl/retrieval_split.ipp>
#endif
