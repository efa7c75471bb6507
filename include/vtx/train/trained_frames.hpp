#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <vtx/encoders/encode_clips.hpp>
#include <vtx/encoders/staged.hpp>
#include <vtx/train/chunks.hpp>
#include <vtx/train/prefetch.hpp>

namespace vtx {

/// Clips for a visual tower that is being trained. Each is decoded once. If the tower's first blocks are
/// frozen, the cache holds their output in the tower's precision, for as many clips as fit; for the others it
/// holds pixels.
class TrainedFrames {
 public:
  /// A clip that cannot be read goes to `problems`. The tower must outlive this, and its stem must not
  /// change.
  TrainedFrames(const VisualTower& tower, std::vector<Clip> clips, FrameSource source, double stem_cache_gib,
                Problems& problems);

  /// fp32 [frames, width] for each clip. This object must outlive the backward pass.
  Ragged features(std::span<const std::int64_t> clips, Chunks& chunks) const;
  /// As Prefetch::start. This object must not move afterwards.
  void prefetch(std::span<const std::int64_t> clips) const;

 private:
  /// The stem's output [frames, tokens, width] for the first `cached_clips_`, and pixels for the others.
  at::Tensor input_of(std::int64_t clip) const;
  /// Through the frozen stem or, in a tower without stages, through all of it.
  at::Tensor from_pixels(const at::Tensor& pixels) const;
  Ragged encode(std::span<const std::int64_t> clips) const;

  const VisualTower& tower_;
  const StagedVisual* staged_;
  std::vector<Clip> clips_;
  FrameSource source_;
  int stem_blocks_;
  std::string stem_key_;
  std::int64_t frame_tokens_ = 0, cached_clips_ = 0;
  std::vector<std::int64_t> frame_counts_;
  mutable Prefetch inputs_;  // last, as its threads read the others
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/train/impl/trained_frames.ipp>
#endif
