#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include <vtx/encoders/visual_tower.hpp>
#include <vtx/kernels/ragged.hpp>
#include <vtx/media/clip.hpp>
#include <vtx/media/frames.hpp>
#include <vtx/nn/tensor_cache.hpp>
#include <vtx/samplers/frame_sampler.hpp>

namespace vtx {

/// For cache keys: the file's identity, the range and the decoder's version.
std::string clip_identity(const Clip& clip);

/// Which frames to take from clips, and where to keep what is made of them. A random sampler draws from the
/// clip's file name alone, so every run and every evaluation sees the same frames.
struct FrameSource {
  FrameSampling sampling;
  TensorCache cache = TensorCache::none();

  /// From a video, or from stored frames that were made in just this way.
  Frames frames(const Clip& clip, const Resize& resize) const;
  /// The same as uint8 [frames, size, size, 3].
  at::Tensor decode(const Clip& clip, const Resize& resize) const;
  /// The same through the cache, for towers that are being trained.
  at::Tensor pixels(const Clip& clip, const Resize& resize) const;
  /// The clip's identity, and the sampler's name and choices on fixed timelines, which an edit to it changes.
  std::string key(const Clip& clip) const;
};

/// Receives a clip's index and its fp32 features [frames, width], from several threads and in any order.
using FeatureSink = std::function<void(std::size_t, const at::Tensor&)>;

/// Decodes and encodes on all cores at once, without gradients, skipping what is cached. Memory does not grow
/// with the number of clips. A clip that cannot be read goes to `problems`, and the others go on.
/// A tower that reads whole clips chooses its own frames, and its features have one row.
void encode_clips(const VisualTower& tower, std::span<const Clip> clips, const FrameSource& wanted,
                  Problems& problems, const FeatureSink& sink);

/// All the features in order, one sequence a clip. That of a clip that cannot be read is empty.
Ragged encode_clips(const VisualTower& tower, std::span<const Clip> clips, const FrameSource& source,
                    Problems& problems);

/// How many of the clips encode_clips would have to decode.
std::int64_t count_uncached(const VisualTower& tower, std::span<const Clip> clips, const FrameSource& wanted);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/encoders/impl/encode_clips.ipp>
#endif
