#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

#include <vtx/media/video.hpp>
#include <vtx/media/video_writer.hpp>

#include "support/files.hpp"

namespace vtx::test {

using FrameNumbers = std::vector<std::int64_t>;

/// The side of a numbered frame. Eight bars across its top half, lowest bit on the left, spell its number.
inline constexpr int numbered_side = 32;

inline Path video_fixture(const Path& name) { return fixture("video") / name; }

inline FrameNumbers frame_range(std::int64_t first, std::int64_t end) {
  FrameNumbers numbers(end - first);
  std::ranges::iota(numbers, first);
  return numbers;
}

inline FrameNumbers every_frame(const Timeline& timeline) { return frame_range(0, timeline.count()); }

inline Image numbered_frame(int number) {
  Image image = Image::black(numbered_side, numbered_side);
  for (int x = 0; x < numbered_side; ++x) {
    if ((number >> (8 * x / numbered_side)) % 2 == 0) continue;
    for (int y = 0; y < numbered_side / 2; ++y) std::fill_n(image.pixel(x, y), 3, 255);
  }
  return image;
}

inline Image frame_image(const Frames& frames, std::int64_t frame) {
  const std::ptrdiff_t bytes = 3 * frames.size * frames.size;
  return {frames.size,
          frames.size,
          {frames.pixels.begin() + frame * bytes, frames.pixels.begin() + (frame + 1) * bytes}};
}

inline Frames read_numbered(const Clip& clip, const FramePicker& pick = every_frame) {
  return read_frames(clip, pick, {.size = numbered_side});
}

inline FrameNumbers numbers_shown(const Frames& frames) {
  FrameNumbers numbers(frames.count());
  for (std::int64_t frame = 0; frame < frames.count(); ++frame) {
    const Image image = frame_image(frames, frame);
    for (int bit = 0; bit < 8; ++bit) {
      if (*image.pixel((2 * bit + 1) * frames.size / 16, frames.size / 4) > 127) numbers[frame] += 1 << bit;
    }
  }
  return numbers;
}

}  // namespace vtx::test
