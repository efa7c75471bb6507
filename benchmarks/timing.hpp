#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include <sys/resource.h>

#include <vtx/core/progress.hpp>

namespace vtx {

/// The median time of `work` after a first call, over at least three calls and `at_least_s` in all.
inline double median_seconds(const std::function<void()>& work, double at_least_s = 0.2) {
  work();
  std::vector<double> times;
  for (const Stopwatch total; times.size() < 3 || total.seconds() < at_least_s;) {
    const Stopwatch watch;
    work();
    times.push_back(watch.seconds());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

/// The most memory that this process has had resident.
inline double peak_gib() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / (1 << 20);
}

}  // namespace vtx
