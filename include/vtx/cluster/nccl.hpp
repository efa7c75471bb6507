#pragma once

#include <cstdint>
#include <span>

#include <ATen/core/Tensor.h>

#include <vtx/core/config.hpp>

// mpi.hpp's `sum` and `complete` for a contiguous tensor on the rank's GPU, queued on the current stream.
// They return false on all ranks, having done nothing, if the build has no NCCL or NCCL cannot join these
// GPUs.
namespace vtx::nccl {

bool sum(const at::Tensor& floats);
bool complete(const at::Tensor& rows, std::span<const std::int64_t> starts);

}  // namespace vtx::nccl

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/cluster/impl/nccl.ipp>
#endif
