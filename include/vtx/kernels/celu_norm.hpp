#pragma once

#include <cstdint>

#include <ATen/core/Tensor.h>

#include <vtx/core/config.hpp>

namespace vtx::kernels {

inline constexpr double celu_alpha = 1.3, group_norm_epsilon = 1e-5;

/// GroupNorm(CELU(x)) of each row of x [rows, width], in groups of `size` values. `gain` and `bias` are
/// [width].
at::Tensor celu_group_norm(const at::Tensor& x, const at::Tensor& gain, const at::Tensor& bias,
                           std::int64_t size);

}  // namespace vtx::kernels

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/kernels/impl/celu_norm.ipp>
#endif
