#pragma once

#include <cstdint>
#include <memory>

#include <vtx/kernels/ragged.hpp>
#include <vtx/nn/layers.hpp>

namespace vtx {

/// Both fp32 [sequences, width].
struct LstmState {
  at::Tensor hidden, cell;
};

/// Hochreiter and Schmidhuber's cell (1997) with PyTorch's order of gates (input, forget, candidate, output)
/// and its initial weights. One bias stands for PyTorch's two. Products read `dtype`.
class LstmCell : public Module {
 public:
  LstmCell(std::int64_t in, std::int64_t width, Random random);

  LstmState start(std::int64_t sequences) const;
  /// One step, on x [sequences, in].
  LstmState step(const at::Tensor& x, const LstmState& state, at::ScalarType dtype) const;
  /// The hidden state after each row of each sequence.
  Ragged forward(const Ragged& sequences, at::ScalarType dtype) const;

 private:
  LstmState advance(const at::Tensor& input_gates, const LstmState& state, at::ScalarType dtype) const;

  std::shared_ptr<Linear> input_, recurrent_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/nn/impl/lstm.ipp>
#endif
