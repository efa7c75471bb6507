#pragma once

#include <cstdint>

#include <vtx/kernels/ragged.hpp>

namespace vtx::kernels {

/// What `attention` does when autograd must record it.
at::Tensor differentiable_attention(const Ragged& queries, const Ragged& keys, const at::Tensor& values,
                                    std::int64_t heads, bool causal);

}  // namespace vtx::kernels

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/kernels/impl/attention_gradient.ipp>
#endif
