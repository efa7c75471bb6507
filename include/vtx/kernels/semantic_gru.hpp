#pragma once

#include <vtx/core/config.hpp>
#include <vtx/kernels/gru_inputs.hpp>
#include <vtx/kernels/ragged.hpp>

namespace vtx::kernels {

/// The state after each row of `inputs` [rows, H], starting from `state` [n, H]. With
/// f_b(a) = (factors_b ⊙ ((masks_b ⊙ a)·down_b))·up_b:
///
///     z = σ(LN(f_0(x) + f_3(h) + video_0))
///     r = σ(LN(f_1(x) + f_4(h) + video_1))
///     c = tanh(LN(f_2(x) + r ⊙ f_5(h) + video_2))
///     h' = (1 − z) ⊙ h + z ⊙ c
///
/// Products read `dtype`. Differentiable.
at::Tensor semantic_gru(const Ragged& inputs, const at::Tensor& state, const GruContext& context,
                        const GruWeights& weights, at::ScalarType dtype);

namespace plain {
at::Tensor semantic_gru(const Ragged& inputs, const at::Tensor& state, const GruContext& context,
                        const GruWeights& weights, at::ScalarType dtype);
}  // namespace plain

}  // namespace vtx::kernels

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/kernels/impl/semantic_gru.ipp>
#endif
