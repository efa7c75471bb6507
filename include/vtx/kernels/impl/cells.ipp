#include <array>

#include <ATen/ATen.h>
#include <torch/csrc/autograd/custom_function.h>

#include <vtx/kernels/cells.hpp>
#include <vtx/kernels/dispatch.hpp>
#include <vtx/kernels/panels.hpp>

namespace vtx::kernels {

#ifdef VTX_WITH_KERNELS

namespace simd {

// One vector of a state's row, and the same units of each gate.
struct CellUnits {
  std::int64_t row, first, width;

  template <int Gates = 1>
  HWY_INLINE Floats read(const float* matrix, int gate = 0) const {
    return load(matrix + (row * Gates + gate) * width + first, width - first);
  }
  template <int Gates = 1>
  HWY_INLINE void write(Floats values, float* matrix, int gate = 0) const {
    store(values, matrix + (row * Gates + gate) * width + first, width - first);
  }
};

// Calls `work(units, data...)` all over `state`, with the data of contiguous `tensors`.
template <class Work, class... Tensors>
void for_cell_units(const at::Tensor& state, const Work& work, const Tensors&... tensors) {
  const std::int64_t width = state.size(1);
  at::parallel_for(0, state.size(0), divide_up(1 << 12, width),
                   [&, ... matrices = data<float>(tensors)](std::int64_t first, std::int64_t last) {
                     for (std::int64_t row = first; row < last; ++row) {
                       for (std::int64_t i = 0; i < width; i += lanes)
                         work(CellUnits{row, i, width}, matrices...);
                     }
                   });
}

HWY_INLINE Floats through_sigmoid(Floats slope, Floats y) { return hn::Mul(slope, hn::NegMulAdd(y, y, y)); }
HWY_INLINE Floats through_tanh(Floats slope, Floats y) { return hn::NegMulAdd(hn::Mul(slope, y), y, slope); }

struct FusedLstmCell : torch::autograd::Function<FusedLstmCell> {
  // The four gates and the next cell.
  static HWY_INLINE std::array<Floats, 5> open(CellUnits at, const float* gates, const float* cell) {
    const Floats input = sigmoid(at.read<4>(gates, 0)), forget = sigmoid(at.read<4>(gates, 1)),
                 candidate = tanh(at.read<4>(gates, 2));
    return {input, forget, candidate, sigmoid(at.read<4>(gates, 3)),
            hn::MulAdd(forget, at.read(cell), hn::Mul(input, candidate))};
  }

  static torch::autograd::variable_list forward(torch::autograd::AutogradContext* context,
                                                const at::Tensor& gates, const at::Tensor& cell) {
    context->save_for_backward({gates, cell});
    torch::autograd::variable_list next{at::empty_like(cell), at::empty_like(cell)};
    const auto work = [](CellUnits at, const float* sums, const float* before, float* hidden, float* after) {
      const auto [input, forget, candidate, output, value] = open(at, sums, before);
      at.write(hn::Mul(output, tanh(value)), hidden);
      at.write(value, after);
    };
    for_cell_units(cell, work, gates, cell, next[0], next[1]);
    return next;
  }

  static torch::autograd::variable_list backward(torch::autograd::AutogradContext* context,
                                                 const torch::autograd::variable_list& gradients) {
    const auto saved = context->get_saved_variables();
    torch::autograd::variable_list result{at::empty_like(saved[0]), at::empty_like(saved[1])};
    const auto work = [](CellUnits at, const float* sums, const float* before, const float* d_hidden,
                         const float* d_after, float* d_sums, float* d_before) {
      const auto [input, forget, candidate, output, value] = open(at, sums, before);
      const Floats squashed = tanh(value), dh = at.read(d_hidden);
      const Floats dc = hn::Add(at.read(d_after), through_tanh(hn::Mul(dh, output), squashed));
      at.write<4>(through_sigmoid(hn::Mul(dc, candidate), input), d_sums, 0);
      at.write<4>(through_sigmoid(hn::Mul(dc, at.read(before)), forget), d_sums, 1);
      at.write<4>(through_tanh(hn::Mul(dc, input), candidate), d_sums, 2);
      at.write<4>(through_sigmoid(hn::Mul(dh, squashed), output), d_sums, 3);
      at.write(hn::Mul(dc, forget), d_before);
    };
    for_cell_units(saved[1], work, saved[0], saved[1], gradients[0].contiguous(), gradients[1].contiguous(),
                   result[0], result[1]);
    return result;
  }
};

struct FusedGruCell : torch::autograd::Function<FusedGruCell> {
  static HWY_INLINE std::array<Floats, 3> open(CellUnits at, const float* x, const float* h) {
    const Floats reset = sigmoid(hn::Add(at.read<3>(x, 0), at.read<3>(h, 0)));
    return {reset, sigmoid(hn::Add(at.read<3>(x, 1), at.read<3>(h, 1))),
            tanh(hn::MulAdd(reset, at.read<3>(h, 2), at.read<3>(x, 2)))};
  }

  static at::Tensor forward(torch::autograd::AutogradContext* context, const at::Tensor& input_gates,
                            const at::Tensor& hidden_gates, const at::Tensor& hidden) {
    context->save_for_backward({input_gates, hidden_gates, hidden});
    at::Tensor next = at::empty_like(hidden);
    const auto work = [](CellUnits at, const float* x, const float* h, const float* before, float* after) {
      const auto [reset, update, candidate] = open(at, x, h);
      at.write(hn::MulAdd(update, hn::Sub(at.read(before), candidate), candidate), after);
    };
    for_cell_units(hidden, work, input_gates, hidden_gates, hidden, next);
    return next;
  }

  static torch::autograd::variable_list backward(torch::autograd::AutogradContext* context,
                                                 const torch::autograd::variable_list& gradients) {
    const auto saved = context->get_saved_variables();
    torch::autograd::variable_list result{at::empty_like(saved[0]), at::empty_like(saved[1]),
                                          at::empty_like(saved[2])};
    const auto work = [](CellUnits at, const float* x, const float* h, const float* before,
                         const float* d_after, float* dx, float* dh, float* d_before) {
      const auto [reset, update, candidate] = open(at, x, h);
      const Floats slope = at.read(d_after), kept = hn::Mul(slope, update);
      const Floats d_candidate = through_tanh(hn::Sub(slope, kept), candidate);
      for (float* gates : {dx, dh}) {
        at.write<3>(through_sigmoid(hn::Mul(d_candidate, at.read<3>(h, 2)), reset), gates, 0);
        at.write<3>(through_sigmoid(hn::Mul(slope, hn::Sub(at.read(before), candidate)), update), gates, 1);
      }
      at.write<3>(d_candidate, dx, 2);
      at.write<3>(hn::Mul(d_candidate, reset), dh, 2);
      at.write(kept, d_before);
    };
    for_cell_units(saved[2], work, saved[0], saved[1], saved[2], gradients[0].contiguous(), result[0],
                   result[1], result[2]);
    return result;
  }
};

VTX_INLINE bool fits_cell(const at::Tensor& gates, std::int64_t count, const at::Tensor& state) {
  return is_tunable(state) && state.scalar_type() == at::kFloat && gates.scalar_type() == at::kFloat &&
         gates.size(0) == state.size(0) && gates.size(1) == count * state.size(1);
}

}  // namespace simd

#endif

VTX_INLINE std::pair<at::Tensor, at::Tensor> lstm_cell(const at::Tensor& gates, const at::Tensor& cell) {
#ifdef VTX_WITH_KERNELS
  if (simd::fits_cell(gates, 4, cell)) {
    const auto next = simd::FusedLstmCell::apply(gates.contiguous(), cell.contiguous());
    return {next[0], next[1]};
  }
#endif
  const auto gate = gates.chunk(4, 1);
  const at::Tensor next = gate[1].sigmoid() * cell + gate[0].sigmoid() * gate[2].tanh();
  return {gate[3].sigmoid() * next.tanh(), next};
}

VTX_INLINE at::Tensor gru_cell(const at::Tensor& input_gates, const at::Tensor& hidden_gates,
                               const at::Tensor& hidden) {
#ifdef VTX_WITH_KERNELS
  if (simd::fits_cell(input_gates, 3, hidden) && simd::fits_cell(hidden_gates, 3, hidden))
    return simd::FusedGruCell::apply(input_gates.contiguous(), hidden_gates.contiguous(),
                                     hidden.contiguous());
#endif
  const auto x = input_gates.chunk(3, 1), h = hidden_gates.chunk(3, 1);
  return at::lerp((x[2] + (x[0] + h[0]).sigmoid() * h[2]).tanh(), hidden, (x[1] + h[1]).sigmoid());
}

}  // namespace vtx::kernels
