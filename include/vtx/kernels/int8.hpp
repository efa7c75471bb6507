#pragma once

#include <cstdint>
#include <memory>

#include <ATen/core/Tensor.h>

#include <vtx/core/config.hpp>
#include <vtx/kernels/onednn.hpp>

// The 8-bit matrix product, with a scale for each token and each output channel, and no calibration.
//
// Trained transformers have a few channels tens of times larger than the others, which would leave those
// two or three bits. So both operands are first rotated, by a Hadamard matrix with scrambled signs, as in
// QuaRot (Ashkboos et al. 2024). That spreads each channel over a block of them and cancels in the product.
// The sums are whole numbers, so a row's result is the same in any batch and on any number of threads.
namespace vtx::kernels::int8 {

inline constexpr std::int64_t block_channels = 64;

/// How products of bytes are added up: in 32 bits by oneDNN, which is right and fast only where the processor
/// has a dot product of bytes, or first in 16 bits (byte_panels.hpp), which leaves the weights 7 bits.
enum class Sums { wide, narrow };
Sums fastest_sums();

/// A layer's rotated and rounded weights.
struct Operand;

/// From fp32 [out, in]. This and `multiply` are defined only with the KERNELS component.
std::shared_ptr<const Operand> pack(const at::Tensor& weight, Sums sums = fastest_sums());

/// out [rows, out] = epilogue(x·weightᵀ). x and `out` are fp32 or bf16, and `out` is contiguous.
void multiply(const at::Tensor& x, const Operand& weight, const at::Tensor& out,
              const onednn::Epilogue& epilogue = {});

namespace plain {
/// x·weightᵀ with the same rounding, as fp32.
at::Tensor product(const at::Tensor& x, const at::Tensor& weight, Sums sums = fastest_sums());
}  // namespace plain

}  // namespace vtx::kernels::int8

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/kernels/impl/int8.ipp>
#endif
