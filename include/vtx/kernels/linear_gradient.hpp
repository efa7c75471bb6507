#pragma once

#include <ATen/core/Tensor.h>

#include <vtx/kernels/training_weights.hpp>

namespace vtx::kernels {

struct LinearOptions;

/// What `linear` does when autograd must record it. The residual is not overwritten.
at::Tensor differentiable_linear(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias,
                                 TrainingWeights& packed, const LinearOptions& options);

}  // namespace vtx::kernels

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/kernels/impl/linear_gradient.ipp>
#endif
