#include <atomic>
#include <string_view>

#include <unistd.h>

#include <vtx/train/deferred_signals.hpp>

namespace vtx {
namespace detail {

inline constinit std::atomic<int> deferred_signal{0};

}  // namespace detail

VTX_INLINE DeferredSignals::DeferredSignals() {
  struct sigaction defer{};
  defer.sa_handler = [](int signal) {
    constexpr std::string_view notice = "\nSaving after this update; interrupt again to stop at once\n";
    [[maybe_unused]] const auto written = write(STDERR_FILENO, notice.data(), notice.size());
    detail::deferred_signal = signal;
  };
  defer.sa_flags = SA_RESETHAND | SA_RESTART;
  for (std::size_t i = 0; i < signals.size(); ++i) {
    sigaction(signals[i], nullptr, &before_[i]);
    // Shells have their background jobs ignore Ctrl-C.
    if (before_[i].sa_handler != SIG_IGN) sigaction(signals[i], &defer, nullptr);
  }
}

VTX_INLINE DeferredSignals::~DeferredSignals() {
  for (std::size_t i = 0; i < signals.size(); ++i) sigaction(signals[i], &before_[i], nullptr);
  if (const int signal = detail::deferred_signal.exchange(0)) std::raise(signal);
}

VTX_INLINE bool DeferredSignals::pending() const { return detail::deferred_signal != 0; }

}  // namespace vtx
