#pragma once

#include <utility>

#include <ATen/core/Tensor.h>

#include <vtx/core/config.hpp>

// What recurrent cells do after their products, with PyTorch's order of gates. States are [rows, width].
namespace vtx::kernels {

/// The next hidden state and cell. `gates` is [rows, 4·width]: input, forget, candidate and output.
std::pair<at::Tensor, at::Tensor> lstm_cell(const at::Tensor& gates, const at::Tensor& cell);

/// The next hidden state. The input's and the state's gates are [rows, 3·width]: reset, update and candidate.
at::Tensor gru_cell(const at::Tensor& input_gates, const at::Tensor& hidden_gates, const at::Tensor& hidden);

}  // namespace vtx::kernels

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/kernels/impl/cells.ipp>
#endif
