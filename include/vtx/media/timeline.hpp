#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace vtx {

/// Containers round timestamps, to a millisecond at worst, so times this close are the same instant. It is
/// below the millisecond by which frame 30 of a 29.97 fps video misses the second.
inline constexpr double timestamp_tolerance_s = 0.75e-3;

/// When a clip's frames are on display. It has at least one frame.
struct Timeline {
  std::vector<double> times_s;  ///< Ascending, from 0 at the first frame.
  double frame_rate = 0;        ///< The mean, in frames a second.
  double duration_s = 0;        ///< When the last frame leaves the display.

  std::int64_t count() const { return std::ssize(times_s); }

  /// The frame on display at `time_s`, which is not negative.
  std::int64_t frame_at(double time_s) const {
    return std::ranges::upper_bound(times_s, time_s + timestamp_tolerance_s) - times_s.begin() - 1;
  }
};

}  // namespace vtx
