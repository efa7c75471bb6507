#pragma once

#include <memory>
#include <mutex>

#include <ATen/core/Tensor.h>

#include <vtx/core/config.hpp>
#include <vtx/kernels/activation.hpp>
#include <vtx/kernels/training_weights.hpp>

namespace vtx::kernels {

/// y = activation(x·Wᵀ + bias) ⊙ gain + residual. Undefined tensors are left out.
struct LinearOptions {
  Activation activation = Activation::none;
  at::Tensor gain = {};      ///< [out]; not together with an activation
  at::Tensor residual = {};  ///< fp32 [rows, out], which the result may overwrite
  bool widen = false;        ///< fp32 result from bf16 input, as there is with a residual
  bool int8 = false;         ///< rounds x and W to 8 bits (see int8.hpp), unless W is being trained
};

/// A layer's weights in the layout of the tuned product, packed on first use and again after they change.
/// Thread-safe.
class PackedWeights {
 public:
  struct Packed;
  /// `dtype` is fp32, bf16 or int8.
  std::shared_ptr<const Packed> get(const at::Tensor& weight, const at::Tensor& bias, const at::Tensor& gain,
                                    at::ScalarType dtype);

  TrainingWeights for_training;

 private:
  std::mutex mutex_;
  std::shared_ptr<const Packed> packed_;
};

/// x is [rows, in], fp32 or bf16, and sets the precision of the product; weight is fp32 [out, in].
at::Tensor linear(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias,
                  PackedWeights& packed, const LinearOptions& options = {});

/// [m, k] by [k, n], both fp32 or both bf16, summed and returned in fp32. Differentiable. Transposed views
/// cost nothing.
at::Tensor matmul(const at::Tensor& a, const at::Tensor& b);

/// The plain ATen form: it serves every other device and build, and the tests as a reference.
namespace plain {
at::Tensor linear(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias,
                  const LinearOptions& options = {});
}  // namespace plain

}  // namespace vtx::kernels

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/kernels/impl/product.ipp>
#endif
