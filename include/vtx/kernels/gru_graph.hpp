#pragma once

#include <vtx/core/config.hpp>
#include <vtx/kernels/gru_inputs.hpp>
#include <vtx/kernels/ragged.hpp>

namespace vtx::kernels {

/// `semantic_gru` for a GPU, where launching a kernel takes longer than running it. The sequences are padded
/// to a bucket of length and number, and all steps of the forward or the backward pass are one graph.
at::Tensor replayed_gru(const Ragged& inputs, const at::Tensor& state, const GruContext& context,
                        const GruWeights& weights, at::ScalarType dtype);

}  // namespace vtx::kernels

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/kernels/impl/gru_graph.ipp>
#endif
