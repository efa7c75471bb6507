#pragma once

#include <cstdint>

#include <vtx/cluster/ranks.hpp>
#include <vtx/kernels/ragged.hpp>
#include <vtx/nn/tensor_file.hpp>

// Collective functions on tensors, which stay on their device. NCCL carries those on a GPU where it can;
// otherwise they go through the host.
namespace vtx {

/// In place, on a contiguous fp32 tensor.
void add_up_ranks(const at::Tensor& values);

/// Each rank has filled `own_count` rows of the contiguous `all`, after those of the ranks before it. Fills
/// the others' rows.
void complete_rows(const at::Tensor& all, std::int64_t own_count);

/// Every rank's rows, the first rank's first. A row's gradient is the sum of what all ranks find for it, so
/// the backward pass is collective too.
at::Tensor gather_rows(const at::Tensor& own);
Ragged gather_rows(const Ragged& own);

/// Overwrites a tensor with the first rank's.
void copy_from_first_rank(const at::Tensor& values);

/// The first rank's file of CPU tensors, whatever the others pass.
TensorFile file_of_first_rank(TensorFile file);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/cluster/impl/collectives.ipp>
#endif
