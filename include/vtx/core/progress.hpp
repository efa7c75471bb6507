#pragma once

#include <chrono>
#include <cstdint>
#include <format>
#include <mutex>
#include <string>
#include <string_view>

#include <vtx/core/config.hpp>

namespace vtx {

/// Writes a line to stderr; stdout is kept for results.
void log_line(std::string_view line);

template <class... Args>
void note(std::format_string<Args...> message, Args&&... args) {
  log_line(std::format(message, std::forward<Args>(args)...));
}

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// "42 s", "3 min 07 s" or "2 h 05 min".
std::string format_duration(double seconds);

/// Progress and time left on stderr: a bar on a terminal, otherwise a line every few seconds. Work that
/// ends quickly prints nothing. Thread-safe.
class Progress {
 public:
  Progress(std::string label, std::int64_t total, std::string unit);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// `status`, such as the current loss, follows the bar.
  void advance(std::int64_t amount = 1, std::string_view status = "");

 private:
  std::string label_, unit_;
  std::int64_t total_, done_ = 0;
  Stopwatch watch_;
  double shown_at_s_ = 0;
  std::mutex mutex_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/core/impl/progress.ipp>
#endif
