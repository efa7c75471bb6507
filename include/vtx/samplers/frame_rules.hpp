#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/samplers/frame_sampler.hpp>

namespace vtx {

inline constexpr int max_sampled_frames = 4096;

/// The built-in sampler with this name: "one-per-second:N", "whole-frame-rate:N", "uniform:N" or "tsn:N".
FrameSampling parse_frame_sampling(std::string_view name);

namespace detail {

/// A built-in sampler, before its number of frames is chosen.
struct FrameRule {
  std::string_view family;
  bool random;
  std::vector<std::int64_t> (*pick)(const Timeline&, int frames, Random);
};

std::vector<std::int64_t> pick_one_per_second(const Timeline& timeline, int limit, Random);
std::vector<std::int64_t> pick_by_whole_frame_rate(const Timeline& timeline, int limit, Random);
std::vector<std::int64_t> pick_segment_starts(const Timeline& timeline, int segments, Random);
std::vector<std::int64_t> pick_within_segments(const Timeline& timeline, int segments, Random random);

inline constexpr FrameRule one_per_second_rule{"one-per-second", false, pick_one_per_second};
inline constexpr FrameRule whole_frame_rate_rule{"whole-frame-rate", false, pick_by_whole_frame_rate};
inline constexpr FrameRule uniform_frame_rule{"uniform", false, pick_segment_starts};
inline constexpr FrameRule tsn_frame_rule{"tsn", true, pick_within_segments};

std::string frame_rule_name(const FrameRule& rule, int frames);

template <const FrameRule& Rule, int N>
struct RuleSampler {
  static_assert(N >= 1 && N <= max_sampled_frames, "a frame sampler takes 1 to 4096 frames");
  static constexpr int max_frames = N;
  static constexpr bool random = Rule.random;
  static std::string name() { return frame_rule_name(Rule, N); }
  static std::vector<std::int64_t> pick(const Timeline& timeline, Random stream) {
    return Rule.pick(timeline, N, stream);
  }
};

}  // namespace detail
}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/samplers/impl/frame_rules.ipp>
#endif
