#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <string>
#include <type_traits>
#include <vector>

#include <vtx/core/random.hpp>
#include <vtx/media/timeline.hpp>

namespace vtx {

/// Chooses the frames that stand for a clip.
///
/// - `pick` returns 1 to `max_frames` ascending indices into the timeline, repeats allowed. It is thread-safe
///   and depends on its arguments alone.
/// - `random` says whether it draws from the stream; if not, a clip's features can be cached.
/// - `name`, such as "one-per-second:12", identifies it in cache keys and saved models.
template <class S>
concept FrameSampler = requires(const Timeline& timeline, Random stream) {
  requires S::max_frames > 0;
  typename std::bool_constant<S::random>;
  { S::name() } -> std::same_as<std::string>;
  { S::pick(timeline, stream) } -> std::same_as<std::vector<std::int64_t>>;
};

/// A FrameSampler as a value.
struct FrameSampling {
  std::string name;
  int max_frames = 0;
  bool random = false;
  std::function<std::vector<std::int64_t>(const Timeline&, Random)> pick;
};

template <FrameSampler S>
FrameSampling frame_sampling() {
  return {S::name(), S::max_frames, S::random, &S::pick};
}

}  // namespace vtx
