#pragma once

#include <cstdint>
#include <span>

#include <ATen/TensorOperators.h>

#include <vtx/kernels/device.hpp>
#include <vtx/kernels/ragged.hpp>

namespace vtx {

/// Texts or clips at two grains: sentences and their tokens, or clips and their frames.
struct Encoded {
  at::Tensor whole;  ///< [count, width]
  Ragged parts;      ///< `count` sequences of [length, width]

  std::int64_t size() const { return parts.size(); }
  Encoded on(c10::Device device) const { return {upload(whole, device), parts.on(device)}; }
  Encoded slice(std::int64_t first, std::int64_t last) const {
    return {whole.slice(0, first, last), parts.slice(first, last)};
  }
  Encoded select(std::span<const std::int64_t> indices) const {
    return {whole.index_select(0, index_tensor(indices, whole)), parts.select(indices)};
  }
};

/// Scales the last dimension to unit length.
inline at::Tensor unit_length(const at::Tensor& x) { return x / x.norm(2, {-1}, true).clamp_min(1e-12); }

}  // namespace vtx
