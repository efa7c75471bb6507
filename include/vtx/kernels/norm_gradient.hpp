#pragma once

#include <ATen/core/Tensor.h>

#include <vtx/core/config.hpp>

namespace vtx::kernels {

/// What `layer_norm` does when autograd must record it.
at::Tensor differentiable_layer_norm(const at::Tensor& x, const at::Tensor& gain, const at::Tensor& bias,
                                     double epsilon, at::ScalarType dtype);

}  // namespace vtx::kernels

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/kernels/impl/norm_gradient.ipp>
#endif
