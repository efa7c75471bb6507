#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <ATen/core/Tensor.h>

#include <vtx/core/config.hpp>

namespace vtx {

/// Sequences of different lengths, stored end to end so that nothing is computed on padding.
/// Sequence i is rows offsets[i] to offsets[i + 1] of `rows`.
struct Ragged {
  at::Tensor rows;
  std::vector<std::int64_t> offsets = {0};

  /// From [count, length, ...].
  static Ragged of_equal(const at::Tensor& sequences);
  static Ragged of(std::span<const at::Tensor> sequences);

  std::int64_t size() const { return std::ssize(offsets) - 1; }
  std::int64_t length(std::int64_t sequence) const { return offsets[sequence + 1] - offsets[sequence]; }
  std::int64_t longest() const;

  /// The same sequences holding other rows.
  Ragged with(at::Tensor other_rows) const { return {std::move(other_rows), offsets}; }
  Ragged on(c10::Device device) const;
  /// A view of the sequences from `first` up to `last`.
  Ragged slice(std::int64_t first, std::int64_t last) const;
  Ragged select(std::span<const std::int64_t> sequences) const;

  /// Each row's sequence, int64 [rows].
  at::Tensor owners() const;
  /// Each row's position within its sequence, int64 [rows].
  at::Tensor positions() const;
  /// One row of each sequence, [count, ...].
  at::Tensor first_rows() const;
  at::Tensor means() const;

  /// [count, longest, ...], zero after each sequence's end.
  at::Tensor padded() const;
  /// bool [count, longest], true on real rows.
  at::Tensor mask() const;
  /// The inverse of `padded` for a tensor [count, longest, ...].
  at::Tensor unpad(const at::Tensor& padded_rows) const;
};

/// Indices as an int64 tensor on the device of `like`.
at::Tensor index_tensor(std::span<const std::int64_t> indices, const at::Tensor& like);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/kernels/impl/ragged.ipp>
#endif
