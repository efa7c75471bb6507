#pragma once

#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <numbers>
#include <ranges>
#include <string_view>
#include <utility>

namespace vtx {

/// A random stream that depends on its key alone, such as {seed, step, sample}, and is the same on every
/// platform. Resuming, chunking and threading therefore change no draw. SplitMix64 (Steele et al. 2014).
class Random {
 public:
  constexpr Random(std::initializer_list<std::uint64_t> key) {
    for (const std::uint64_t part : key) state_ = mix(state_ + increment + part);
  }

  /// An independent stream for one purpose or item; this one does not advance.
  constexpr Random fork(std::uint64_t part) const { return {state_, part}; }
  constexpr Random fork(std::string_view name) const {
    Random child = fork(name.size());
    for (const char letter : name) child = child.fork(static_cast<unsigned char>(letter));
    return child;
  }

  constexpr std::uint64_t next() { return mix(state_ += increment); }

  /// In [0, 1).
  constexpr double uniform() { return static_cast<double>(next() >> 11U) * 0x1p-53; }

  /// In [0, bound), for a positive bound far below 2^64.
  constexpr std::uint64_t below(std::uint64_t bound) { return next() % bound; }

  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  /// Fisher-Yates; std::shuffle differs between standard libraries.
  template <std::ranges::random_access_range Range>
  constexpr void shuffle(Range&& items) {
    const auto first = std::ranges::begin(items);
    for (auto count = std::ranges::ssize(items); count > 1; --count) {
      std::ranges::iter_swap(first + (count - 1), first + static_cast<std::ptrdiff_t>(below(count)));
    }
  }

 private:
  static constexpr std::uint64_t increment = 0x9e3779b97f4a7c15;

  static constexpr std::uint64_t mix(std::uint64_t bits) {
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31U);
  }

  std::uint64_t state_ = 0;
};

}  // namespace vtx
