#pragma once

#include <array>
#include <csignal>

#include <vtx/core/config.hpp>

namespace vtx {

/// Holds back SIGINT and SIGTERM until it is destroyed, and then lets the one that came take its course. The
/// same signal a second time ends the process at once. One at a time.
class DeferredSignals {
 public:
  DeferredSignals();
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals();

  bool pending() const;

 private:
  static constexpr std::array signals{SIGINT, SIGTERM};
  std::array<struct sigaction, signals.size()> before_{};
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/train/impl/deferred_signals.ipp>
#endif
