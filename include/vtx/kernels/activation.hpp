#pragma once

namespace vtx::kernels {

/// `gelu` is the exact form, with erf. `quick_gelu` is CLIP's z·σ(1.702z).
enum class Activation { none, gelu, quick_gelu, relu, tanh };

inline constexpr float quick_gelu_slope = 1.702F;

}  // namespace vtx::kernels
