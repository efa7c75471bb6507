#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include <ATen/ATen.h>

#include <vtx/kernels/ragged.hpp>

namespace vtx::test {

/// The largest absolute difference; infinite if the shapes differ, and NaN if a value is.
inline double distance(const at::Tensor& a, const at::Tensor& b) {
  if (a.sizes() != b.sizes()) return std::numeric_limits<double>::infinity();
  return (a.to(at::kDouble) - b.to(at::kDouble)).abs().max().item<double>();
}

inline Ragged random_sequences(const std::vector<std::int64_t>& lengths, std::int64_t width) {
  std::vector<at::Tensor> sequences;
  sequences.reserve(lengths.size());
  for (const std::int64_t length : lengths) sequences.push_back(at::randn({length, width}));
  return Ragged::of(sequences);
}

}  // namespace vtx::test
