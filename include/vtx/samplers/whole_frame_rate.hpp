#pragma once

#include <vtx/samplers/frame_rules.hpp>
#include <vtx/samplers/frame_sampler.hpp>

namespace vtx {

/// X-CLIP's reference rule: frames 0, F, 2F... for F = floor(frame rate), thinned as in OnePerSecond. It
/// ignores timestamps and drifts, as 29.97 becomes 29. Below one frame a second, where the reference fails, F
/// is 1.
template <int N>
struct WholeFrameRate : detail::RuleSampler<detail::whole_frame_rate_rule, N> {};

static_assert(FrameSampler<WholeFrameRate<12>>);

}  // namespace vtx
