#pragma once

#include <memory>

#include <ATen/core/Tensor.h>

#include <vtx/core/config.hpp>
#include <vtx/kernels/activation.hpp>

// oneDNN's matrix product on ATen tensors. Defined only with the KERNELS component.
namespace vtx::kernels::onednn {

/// A right operand [k, n], with oneDNN's description of its layout.
struct Operand;

/// Whether this processor can multiply `dtype`.
bool supports(at::ScalarType dtype);

/// Copies `matrix` into the blocked layout that the product reads fastest.
std::shared_ptr<const Operand> pack(const at::Tensor& matrix, at::ScalarType dtype);

/// What happens to each element of a product before it leaves the registers.
struct Epilogue {
  at::Tensor bias = {};  ///< fp32 [n]
  Activation activation = Activation::none;
  bool accumulate = false;  ///< adds to `out` rather than replacing it
};

/// out [m, n] = epilogue(a·b). Both operands are fp32 or bf16, or else uint8 by int8 gives int32.
void multiply(const at::Tensor& a, const Operand& b, const at::Tensor& out, const Epilogue& epilogue = {});
void multiply(const at::Tensor& a, const at::Tensor& b, const at::Tensor& out, const Epilogue& epilogue = {});

}  // namespace vtx::kernels::onednn

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/kernels/impl/onednn.ipp>
#endif
