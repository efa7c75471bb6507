#include <algorithm>
#include <cmath>

#include <vtx/core/error.hpp>
#include <vtx/search/windows.hpp>

namespace vtx {

VTX_INLINE std::int64_t count_windows(double duration_s, double window_s) {
  const double count = window_s > 0 ? std::round(duration_s / window_s) : 1;
  return count > 3 ? static_cast<std::int64_t>(std::min<double>(count, max_video_windows + 1)) : 1;
}

VTX_INLINE std::vector<Clip> cut_into_windows(const Path& video, double duration_s, double window_s) {
  const std::int64_t count = count_windows(duration_s, window_s);
  if (count > max_video_windows) {
    throw Error("{} lasts {:.0f} s, which is over the limit of {} windows of {} s", video.string(),
                duration_s, max_video_windows, window_s);
  }
  std::vector<Clip> windows;
  for (std::int64_t number = 0; number < count; ++number) {
    const auto start_s = static_cast<double>(number) * window_s;
    windows.push_back({video, start_s, start_s + window_s});
  }
  windows.back().end_s.reset();
  return windows;
}

}  // namespace vtx
