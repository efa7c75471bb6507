#pragma once

#include <vtx/samplers/frame_rules.hpp>
#include <vtx/samplers/frame_sampler.hpp>

namespace vtx {

/// The frames on display 0, 1, 2... seconds into the clip. Of more than N, the first, the last and evenly
/// spaced ones between are kept.
template <int N>
struct OnePerSecond : detail::RuleSampler<detail::one_per_second_rule, N> {};

static_assert(FrameSampler<OnePerSecond<12>>);

}  // namespace vtx
