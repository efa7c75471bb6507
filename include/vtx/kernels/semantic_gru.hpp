#pragma once

#include <vtx/core/config.hpp>
#include <vtx/kernels/ragged.hpp>

namespace vtx::kernels {

/// All fp32, for hidden width H and factor width F. The six branches are the gates z, r and c on the input,
/// and then the same on the state.
struct GruWeights {
  at::Tensor down;        ///< [6, H, F]
  at::Tensor up;          ///< [6, F, H]
  at::Tensor gain, bias;  ///< [3, H]
};

/// What stays the same along each of n sequences.
struct GruContext {
  at::Tensor factors;  ///< [n, 6, F], from the semantic vector
  at::Tensor video;    ///< [n, 3, H], each gate's term for the video
  at::Tensor masks;    ///< [n, 6, H], dropout on what each branch reads; it gets no gradient
};

inline constexpr double gru_norm_epsilon = 1e-8;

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
