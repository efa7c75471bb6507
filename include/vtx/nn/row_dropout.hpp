#pragma once

#include <string_view>
#include <vector>

#include <vtx/kernels/step_order.hpp>
#include <vtx/nn/keyed.hpp>

namespace vtx {

/// Dropout that owns a key for each row, for masks that differ from item to item or from step to step. The
/// default drops nothing.
struct RowDropout {
  double rate = 0;
  std::vector<Random> keys = {};

  /// For one place in a network, which drops at `share` of the rate.
  RowDropout fork(std::string_view place, double share = 1) const;
  /// From a key for each sequence to one for each of its rows.
  RowDropout over(const Ragged& sequences) const;
  RowDropout over(const StepOrder& steps) const;

  /// fp32 [rows, width]; undefined at rate 0.
  at::Tensor mask(std::int64_t width, c10::Device device) const;
  at::Tensor operator()(const at::Tensor& x) const;
};

inline at::Tensor masked(const at::Tensor& x, const at::Tensor& mask) {
  return mask.defined() ? x * mask : x;
}

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/nn/impl/row_dropout.ipp>
#endif
