#pragma once

#include <vtx/samplers/frame_rules.hpp>
#include <vtx/samplers/frame_sampler.hpp>

namespace vtx {

/// Always N frames, one drawn from each of N equal segments (Temporal Segment Networks, Wang et al. 2016).
/// A shorter clip's frames are first doubled in place until there are N.
template <int N>
struct Tsn : detail::RuleSampler<detail::tsn_frame_rule, N> {};

static_assert(FrameSampler<Tsn<8>>);

}  // namespace vtx
