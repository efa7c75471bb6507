#include <cmath>
#include <vector>

#include <ATen/ATen.h>
#include <ATen/CPUGeneratorImpl.h>

#include <vtx/kernels/cells.hpp>
#include <vtx/nn/lstm.hpp>

namespace vtx {

VTX_INLINE LstmCell::LstmCell(std::int64_t in, std::int64_t width, Random random) {
  const double limit = 1 / std::sqrt(static_cast<double>(width));
  const auto uniform = [&](std::string_view name, at::IntArrayRef shape) {
    return at::empty(shape).uniform_(-limit, limit,
                                     at::make_generator<at::CPUGeneratorImpl>(random.fork(name).next()));
  };
  input_ = register_module(
      "input", std::make_shared<Linear>(uniform("input", {4 * width, in}), uniform("bias", {4 * width})));
  recurrent_ = register_module(
      "recurrent", std::make_shared<Linear>(uniform("recurrent", {4 * width, width}), at::Tensor()));
  make_trainable(*this);
}

VTX_INLINE LstmState LstmCell::start(std::int64_t sequences) const {
  const at::Tensor zeros = recurrent_->weight().new_zeros({sequences, recurrent_->weight().size(1)});
  return {zeros, zeros};
}

VTX_INLINE LstmState LstmCell::advance(const at::Tensor& input_gates, const LstmState& state,
                                       at::ScalarType dtype) const {
  const auto [hidden, cell] = kernels::lstm_cell(
      input_gates + recurrent_->forward(state.hidden.to(dtype), {.widen = true}), state.cell);
  return {hidden, cell};
}

VTX_INLINE LstmState LstmCell::step(const at::Tensor& x, const LstmState& state, at::ScalarType dtype) const {
  return advance(input_->forward(x.to(dtype), {.widen = true}), state, dtype);
}

VTX_INLINE Ragged LstmCell::forward(const Ragged& sequences, at::ScalarType dtype) const {
  // All inputs go through one product. Padding comes last, so it reaches no real row.
  const Ragged input_gates = sequences.with(input_->forward(sequences.rows.to(dtype), {.widen = true}));
  LstmState state = start(sequences.size());
  std::vector<at::Tensor> hidden;
  for (const at::Tensor& gates : input_gates.padded().unbind(1)) {
    state = advance(gates, state, dtype);
    hidden.push_back(state.hidden);
  }
  return sequences.with(sequences.unpad(at::stack(hidden, 1)));
}

}  // namespace vtx
