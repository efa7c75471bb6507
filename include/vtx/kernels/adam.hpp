#pragma once

#include <ATen/core/Tensor.h>

#include <vtx/core/config.hpp>

namespace vtx::kernels {

/// One update of any optimiser of Adam's form. With g = gradient_scale·gradient:
///
///     m ← β₁m + (1 − β₁)g    u ← β₂u + (1 − β₂)g²    θ ← keep·θ − rate·m/(root_scale·√u + ε)
struct AdamStep {
  double gradient_scale, beta1, beta2, keep, rate, root_scale, epsilon;
};

/// In one pass over memory. The gradient may be sparse by rows, as an embedding table's is, and then acts
/// exactly as its dense form. `moving`, bool [rows] or undefined, must be true wherever a row of m or u is
/// not zero, and is kept so; the moments of the other rows are not read.
void adam_update(const at::Tensor& parameter, const at::Tensor& gradient, const at::Tensor& mean,
                 const at::Tensor& square, const AdamStep& step, const at::Tensor& moving = {});

namespace plain {
void adam_update(const at::Tensor& parameter, const at::Tensor& gradient, const at::Tensor& mean,
                 const at::Tensor& square, const AdamStep& step);
}  // namespace plain

}  // namespace vtx::kernels

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/kernels/impl/adam.ipp>
#endif
