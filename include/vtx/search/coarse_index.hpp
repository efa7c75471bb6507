#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <vtx/core/config.hpp>

namespace vtx {

/// Finds the vectors that are nearest to a query, by comparing it with all of them. Such a scan waits for
/// memory, so each vector is kept as 8-bit codes and a scale: a quarter of the bytes, at an error that only
/// matters between close neighbours. Ask for more than you need, and score those exactly.
class CoarseIndex {
 public:
  enum class Measure { inner_product, cosine };

  /// All vectors are finite, and as wide as the first.
  void add(std::span<const float> vector);
  std::int64_t size() const { return std::ssize(scales_); }

  /// The places, in the order of adding, of the `count` nearest, best first. On all cores, and thread-safe.
  std::vector<std::int64_t> nearest(std::span<const float> query, std::int64_t count,
                                    Measure measure = Measure::inner_product) const;

 private:
  static constexpr std::int64_t block_vectors = 2048;

  void require_width(std::span<const float> vector) const;

  std::int64_t width_ = 0, stride_ = 0;
  std::vector<std::vector<std::int8_t>> blocks_;  // each [block_vectors, stride_], so growing copies nothing
  std::vector<float> scales_, unit_scales_;       // from codes to the vector, and to its direction
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/search/impl/coarse_index.ipp>
#endif
