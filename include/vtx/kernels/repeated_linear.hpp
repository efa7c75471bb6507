#pragma once

#include <memory>

#include <ATen/core/Tensor.h>

#include <vtx/core/config.hpp>
#include <vtx/kernels/training_weights.hpp>

namespace vtx::kernels {

/// A linear layer during one forward pass, which may use it at every step of a recurrence. On the tuned path
/// the weight's gradient is a single product over the rows of all uses, and a row's result is the same, to
/// the bit, in any batch.
class RepeatedLinear {
 public:
  /// `weight` is [out, in], and `bias` [out] or undefined. Products read `dtype`.
  RepeatedLinear(const at::Tensor& weight, const at::Tensor& bias, at::ScalarType dtype,
                 TrainingWeights& packed);

  /// x·Wᵀ + bias + base, all fp32. x is [rows, in], and `base` [rows, out] or undefined.
  at::Tensor operator()(const at::Tensor& x, const at::Tensor& base = {}) const;

  struct Uses;

 private:
  at::Tensor weight_, bias_, link_;
  std::shared_ptr<Uses> uses_;
};

}  // namespace vtx::kernels

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/kernels/impl/repeated_linear.ipp>
#endif
