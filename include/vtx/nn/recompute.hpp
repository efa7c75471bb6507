#pragma once

#include <functional>

#include <ATen/core/Tensor.h>

#include <vtx/core/config.hpp>

namespace vtx {

/// Activation checkpointing (Chen et al. 2016): `layer(x)`, keeping only x for the backward pass, which runs
/// the layer again. It must give the same result both times, and its parameters must outlive the graph.
at::Tensor recomputed(const std::function<at::Tensor(const at::Tensor&)>& layer, const at::Tensor& x);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/nn/impl/recompute.ipp>
#endif
