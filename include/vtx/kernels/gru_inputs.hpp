#pragma once

#include <ATen/core/Tensor.h>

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

}  // namespace vtx::kernels
