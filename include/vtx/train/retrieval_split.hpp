#pragma once

#include <cstdint>
#include <span>
#include <variant>
#include <vector>

#include <vtx/data/sample.hpp>
#include <vtx/metrics/retrieval_ranks.hpp>
#include <vtx/models/retriever.hpp>
#include <vtx/train/trained_frames.hpp>
#include <vtx/train/trained_texts.hpp>

namespace vtx {

/// One split as a retriever's head reads it. A frozen tower runs once, here, through the cache. So does the
/// frozen stem of one that is being trained, whose other layers run on each request.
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

  /// A frozen tower's are on the host. Those of one that is being trained are on its device and
  /// differentiable, and the split must outlive their backward pass. A batch's clips and captions share one
  /// `chunks`, and so one budget of memory.
  Ragged frame_features(std::span<const std::int64_t> clips, Chunks& chunks) const;
  Encoded text_features(std::span<const std::int64_t> captions, Chunks& chunks) const;
  /// Starts to bring a GPU what the next batch's `frame_features` will read. Not thread-safe.
  void prefetch(std::span<const std::int64_t> clips) const;
  /// Without gradients.
  Ragged frame_features(std::span<const std::int64_t> clips) const;
  Encoded text_features(std::span<const std::int64_t> captions) const;

  /// Of every caption against every clip, with the head's present weights.
  xt::xtensor<float, 2> scores() const;
  RetrievalRanks ranks() const { return rank_retrieval(scores(), clip_of_caption_); }

 private:
  const Retriever& model_;
  std::vector<std::int64_t> captions_per_clip_, first_caption_, clip_of_caption_;
  std::variant<Ragged, TrainedFrames> frames_;
  std::variant<Encoded, TrainedTexts> texts_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/train/impl/retrieval_split.ipp>
#endif
