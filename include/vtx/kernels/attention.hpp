#pragma once

#include <cstdint>

#include <vtx/core/config.hpp>
#include <vtx/kernels/ragged.hpp>

namespace vtx::kernels {

/// softmax(q·kᵀ/√(head size))·v within each sequence, [query rows, width] in the type of the inputs.
/// `values` are the rows that go with `keys`; all three may be column slices of one product. With `causal`,
/// query i sees keys 0 to i. No sequence of keys may be empty.
at::Tensor attention(const Ragged& queries, const Ragged& keys, const at::Tensor& values, std::int64_t heads,
                     bool causal);

/// The same where each key stands for several merged ones, as many as fp32 `key_sizes` [key rows] says: its
/// logarithm is added to the scores (Bolya et al. 2023).
at::Tensor proportional_attention(const Ragged& queries, const Ragged& keys, const at::Tensor& values,
                                  std::int64_t heads, const at::Tensor& key_sizes);

namespace plain {
at::Tensor attention(const Ragged& queries, const Ragged& keys, const at::Tensor& values, std::int64_t heads,
                     bool causal);
at::Tensor proportional_attention(const Ragged& queries, const Ragged& keys, const at::Tensor& values,
                                  std::int64_t heads, const at::Tensor& key_sizes);
}  // namespace plain

}  // namespace vtx::kernels

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/kernels/impl/attention.ipp>
#endif
