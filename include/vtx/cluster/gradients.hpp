#pragma once

#include <cstddef>

#include <vtx/nn/tensor_file.hpp>

namespace vtx {

/// Collective. Gives each parameter the mean of the ranks' gradients, of which a missing one is zero. If all
/// are missing it stays so. Dense gradients travel together, in buckets of about `bucket_bytes`, and keep
/// their memory. Of an embedding table's, only the rows that were used travel.
void average_gradients(const TensorMap& parameters, std::size_t bucket_bytes = 16U << 20U);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/cluster/impl/gradients.ipp>
#endif
