#include <algorithm>
#include <charconv>
#include <cmath>
#include <format>

#include <range/v3/range/conversion.hpp>
#include <range/v3/view/indices.hpp>
#include <range/v3/view/transform.hpp>

#include <vtx/core/error.hpp>
#include <vtx/samplers/frame_rules.hpp>

namespace vtx {
namespace detail {

/// Positions 0 to count - 1 or, if they are too many, floor(k (count - 1) / (limit - 1)) for k < limit.
inline auto thinned_positions(std::int64_t count, std::int64_t limit) {
  const std::int64_t kept = std::min(count, limit);
  return ranges::views::indices(kept) | ranges::views::transform([=](std::int64_t k) {
           return kept == 1 ? 0 : k * (count - 1) / (kept - 1);
         });
}

VTX_INLINE std::vector<std::int64_t> pick_one_per_second(const Timeline& timeline, int limit, Random) {
  constexpr double most_seconds = 1e12;  // keeps absurd timestamps from overflowing
  const double seconds =
      std::clamp(std::ceil(timeline.duration_s - timestamp_tolerance_s), 1.0, most_seconds);
  return thinned_positions(static_cast<std::int64_t>(seconds), limit) |
         ranges::views::transform(
             [&](std::int64_t second) { return timeline.frame_at(static_cast<double>(second)); }) |
         ranges::to_vector;
}

VTX_INLINE std::vector<std::int64_t> pick_by_whole_frame_rate(const Timeline& timeline, int limit, Random) {
  const auto step =
      static_cast<std::int64_t>(std::clamp(timeline.frame_rate, 1.0, static_cast<double>(timeline.count())));
  return thinned_positions((timeline.count() + step - 1) / step, limit) |
         ranges::views::transform([=](std::int64_t position) { return position * step; }) | ranges::to_vector;
}

VTX_INLINE std::vector<std::int64_t> pick_segment_starts(const Timeline& timeline, int segments, Random) {
  return ranges::views::indices(segments) |
         ranges::views::transform([&](int segment) { return segment * timeline.count() / segments; }) |
         ranges::to_vector;
}

VTX_INLINE std::vector<std::int64_t> pick_within_segments(const Timeline& timeline, int segments,
                                                          Random random) {
  std::int64_t copies = 1;
  while (copies * timeline.count() < segments) copies *= 2;
  const auto start = [&](int segment) { return segment * copies * timeline.count() / segments; };
  const auto draw = [&](int segment) {
    const auto offset = random.fork(segment).below(start(segment + 1) - start(segment));
    return (start(segment) + static_cast<std::int64_t>(offset)) / copies;
  };
  return ranges::views::indices(segments) | ranges::views::transform(draw) | ranges::to_vector;
}

VTX_INLINE std::string frame_rule_name(const FrameRule& rule, int frames) {
  return std::format("{}:{}", rule.family, frames);
}

}  // namespace detail

VTX_INLINE FrameSampling parse_frame_sampling(std::string_view name) {
  const std::string_view digits = name.substr(name.find(':') + 1);
  int frames = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), frames);
  std::string known;
  for (const detail::FrameRule& rule : {detail::one_per_second_rule, detail::whole_frame_rate_rule,
                                        detail::uniform_frame_rule, detail::tsn_frame_rule}) {
    if (frames >= 1 && frames <= max_sampled_frames && name == detail::frame_rule_name(rule, frames)) {
      return {std::string(name), frames, rule.random,
              [rule, frames](const Timeline& timeline, Random random) {
                return rule.pick(timeline, frames, random);
              }};
    }
    known += std::format("{}:N, ", rule.family);
  }
  throw Error("unknown frame sampler \"{}\"; expected one of {}with N from 1 to {}", name, known,
              max_sampled_frames);
}

}  // namespace vtx
