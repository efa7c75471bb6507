#pragma once

#include <vtx/core/config.hpp>
#include <vtx/samplers/batch_sampler.hpp>

namespace vtx {
namespace detail {

std::vector<std::vector<Pair>> batches_grouped_by_clip(std::span<const std::int64_t> captions_per_clip,
                                                       int captions_at_once, int batch_size, Random random);

}  // namespace detail

/// A batch holds up to `batch_size` distinct clips, each with up to K adjacent captions, so one pass through
/// the video tower serves K texts. An epoch visits every caption once, in as few batches as that allows, and
/// the batches differ by at most one clip.
template <int K>
struct GroupedByClip {
  static_assert(K > 0, "GroupedByClip takes at least one caption of each clip");

  static std::vector<std::vector<Pair>> epoch(std::span<const std::int64_t> captions_per_clip, int batch_size,
                                              Random random) {
    return detail::batches_grouped_by_clip(captions_per_clip, K, batch_size, random);
  }
};

static_assert(BatchSampler<GroupedByClip<1>>);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/samplers/impl/grouped_by_clip.ipp>
#endif
