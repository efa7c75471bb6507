#pragma once

#include <vtx/core/config.hpp>
#include <vtx/kernels/ragged.hpp>

namespace vtx::kernels {

/// The state after each row of a GRU (Cho et al. 2014) that starts from zero, fp32 [rows, H]. `inputs` holds
/// the input's terms x [rows, 3H], and `weight` is [3H, H], both in PyTorch's order of gates. With
/// u = weight·(mask ⊙ h):
///
///     r = σ(x₀ + u₀)    z = σ(x₁ + u₁)    c = tanh(x₂ + r ⊙ u₂)    h' = z ⊙ h + (1 − z) ⊙ c
///
/// `masks` is [sequences, H] or undefined, and gets no gradient. Products read `dtype`. Differentiable.
at::Tensor gru(const Ragged& inputs, const at::Tensor& weight, const at::Tensor& masks, at::ScalarType dtype);

namespace plain {
at::Tensor gru(const Ragged& inputs, const at::Tensor& weight, const at::Tensor& masks, at::ScalarType dtype);
}  // namespace plain

}  // namespace vtx::kernels

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/kernels/impl/gru.ipp>
#endif
