#pragma once

#include <vtx/samplers/frame_rules.hpp>
#include <vtx/samplers/frame_sampler.hpp>

namespace vtx {

/// Always N frames: floor(i count / N), the start of each of N equal segments. Short clips repeat frames.
template <int N>
struct Uniform : detail::RuleSampler<detail::uniform_frame_rule, N> {};

static_assert(FrameSampler<Uniform<8>>);

}  // namespace vtx
