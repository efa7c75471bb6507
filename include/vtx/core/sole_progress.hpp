#pragma once

#include <atomic>

namespace vtx {

class Progress;

/// While it lives, only `kept` is shown: for a job made of many steps that would each show their own
/// progress.
class SoleProgress {
 public:
  explicit SoleProgress(const Progress& kept) : outer_(current().exchange(&kept)) {}
  SoleProgress(const SoleProgress&) = delete;
  SoleProgress& operator=(const SoleProgress&) = delete;
  ~SoleProgress() { current() = outer_; }

  static bool hides(const Progress& progress) {
    const Progress* kept = current();
    return kept != nullptr && kept != &progress;
  }

 private:
  static std::atomic<const Progress*>& current() {
    static std::atomic<const Progress*> kept = nullptr;
    return kept;
  }

  const Progress* outer_;
};

}  // namespace vtx
