#pragma once

#include <algorithm>
#include <array>
#include <limits>
#include <vector>

#include <vtx/core/progress.hpp>
#include <vtx/train/trainer.hpp>

namespace vtx {

/// Of 1,024 of MSVD's captions, this many have 1, 2, … 20 or more tokens, the end included.
inline constexpr std::array length_counts{0,  1,  6,  28, 104, 159, 223, 163, 118, 81,
                                          50, 30, 19, 12, 8,   6,   4,   3,   2,   7};

inline std::vector<std::int64_t> caption_lengths() {
  std::vector<std::int64_t> lengths;
  for (std::int64_t i = 0; i < std::ssize(length_counts); ++i)
    lengths.insert(lengths.end(), length_counts[i], i + 1);
  return lengths;
}

/// The time of the fastest epoch after the first, as the peer takes it.
struct EpochTimer : Callback {
  Stopwatch watch;
  std::int64_t batches = 0;
  double best_s = std::numeric_limits<double>::infinity();

  void before_epoch(const TrainState& /*state*/, std::int64_t count) override {
    batches = count;
    watch = {};
  }
  void after_update(const TrainState& state, double /*loss*/) override {
    if (state.epoch > 0 && state.batch == batches) best_s = std::min(best_s, watch.seconds());
  }
};

}  // namespace vtx
