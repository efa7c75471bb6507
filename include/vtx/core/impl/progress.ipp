#include <algorithm>
#include <cmath>
#include <iostream>
#include <utility>

#include <unistd.h>

#include <vtx/core/progress.hpp>
#include <vtx/core/sole_progress.hpp>

namespace vtx {
namespace detail {

VTX_INLINE bool stderr_is_terminal() {
  static const bool terminal = isatty(STDERR_FILENO) != 0;
  return terminal;
}

VTX_INLINE std::string_view erase_bar() { return stderr_is_terminal() ? "\r\x1b[K" : ""; }

}  // namespace detail

VTX_INLINE void log_line(std::string_view line) {
  std::cerr << std::format("{}{}\n", detail::erase_bar(), line);
}

VTX_INLINE std::string format_duration(double seconds) {
  const long whole = std::lround(seconds);
  if (whole < 60) return std::format("{} s", whole);
  if (whole < 3600) return std::format("{} min {:02} s", whole / 60, whole % 60);
  return std::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

VTX_INLINE Progress::Progress(std::string label, std::int64_t total, std::string unit)
    : label_(std::move(label)), unit_(std::move(unit)), total_(std::max<std::int64_t>(total, 1)) {}

VTX_INLINE Progress::~Progress() {
  if (shown_at_s_ > 0)
    log_line(std::format("{}: {} {} in {}", label_, done_, unit_, format_duration(watch_.seconds())));
}

VTX_INLINE void Progress::advance(std::int64_t amount, std::string_view status) {
  const std::scoped_lock lock(mutex_);
  done_ += amount;
  if (SoleProgress::hides(*this)) return;
  const bool terminal = detail::stderr_is_terminal();
  const double now_s = watch_.seconds();
  if (done_ <= 0 || now_s - shown_at_s_ < (terminal ? 0.25 : 10)) return;
  shown_at_s_ = now_s;

  const double share = std::min(1.0, static_cast<double>(done_) / static_cast<double>(total_));
  const auto counts = std::format("{}/{} {}, {} left{}{}", done_, total_, unit_,
                                  format_duration(now_s / share - now_s), status.empty() ? "" : ", ", status);
  if (!terminal) return log_line(std::format("{}: {}", label_, counts));
  constexpr int width = 20;
  // Line wrapping is off while the bar is drawn: a wrapped bar could not be erased.
  std::cerr << std::format("{}\x1b[?7l{} [{:<{}}] {}\x1b[?7h", detail::erase_bar(), label_,
                           std::string(std::lround(share * width), '#'), width, counts);
}

}  // namespace vtx
