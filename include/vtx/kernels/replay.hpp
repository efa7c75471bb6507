#pragma once

#include <vector>

#include <ATen/core/Tensor.h>

#include <vtx/core/config.hpp>

namespace vtx::kernels {

using Tensors = std::vector<at::Tensor>;

/// It reads nothing but its inputs, changes none of them and copies nothing to or from the host. Which
/// operations it runs depends on their shapes and types alone.
using PureFunction = Tensors (*)(const Tensors&);

/// `function(inputs)` without gradients, for inputs on one GPU. The first call with given shapes and types
/// records its kernels as a CUDA graph, and later ones launch them all at once. Graphs are kept until the
/// process ends, so round the shapes up to a few buckets: beyond 64 graphs, new shapes are not recorded.
///
/// Thread-safe, provided that all callers are on one stream.
Tensors replayed(PureFunction function, const Tensors& inputs);

}  // namespace vtx::kernels

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/kernels/impl/replay.ipp>
#endif
