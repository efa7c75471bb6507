#pragma once

#include <ATen/core/Tensor.h>

#include <vtx/core/config.hpp>

namespace vtx::kernels {

/// fp32 x [rows, in] by fp32 weight [in, out], both read as `dtype`; the result and both gradients are fp32.
/// For layers whose number of rows changes with every batch. On the tuned path each row's result is the same,
/// to the bit, in any batch. A dropout `mask` multiplies x first, and gets no gradient. A GPU always reads
/// fp32: there, converting such small operands takes longer than multiplying them.
at::Tensor row_product(const at::Tensor& x, const at::Tensor& weight, at::ScalarType dtype,
                       const at::Tensor& mask = {});

namespace plain {
at::Tensor row_product(const at::Tensor& x, const at::Tensor& weight, at::ScalarType dtype,
                       const at::Tensor& mask = {});
}  // namespace plain

}  // namespace vtx::kernels

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/kernels/impl/row_product.ipp>
#endif
