#pragma once

#include <vtx/core/config.hpp>
#include <vtx/samplers/batch_sampler.hpp>

namespace vtx {

/// X-CLIP's order: all pairs shuffled, so a batch may hold a clip twice. A partial last batch is dropped
/// unless it is the only one.
struct ShuffledPairs {
  static std::vector<std::vector<Pair>> epoch(std::span<const std::int64_t> captions_per_clip, int batch_size,
                                              Random random);
};

static_assert(BatchSampler<ShuffledPairs>);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/samplers/impl/shuffled_pairs.ipp>
#endif
