#include <ranges>
#include <vector>

#include <ATen/ATen.h>
#include <torch/csrc/autograd/custom_function.h>

#include <vtx/kernels/blocked.hpp>
#include <vtx/kernels/dispatch.hpp>
#include <vtx/kernels/gru.hpp>
#include <vtx/kernels/gru_forward.hpp>

namespace vtx::kernels {

#ifdef VTX_WITH_KERNELS
namespace simd {

// Each thread takes a bundle of sequences through all their steps. The weight's gradient is then one product.
template <class T>
struct DenseGruPass {
  GruOrder order;
  std::int64_t h;
  const float* masks;
  float* states;  // [rows, H]
  T* read;        // [slots, H]: mask ⊙ h
  float* gates;   // [slots, 4, H]: r, z, c and u₂

  HWY_INLINE Floats before(const GruOrder::Slot& slot, std::int64_t i) const {
    return slot.starts ? hn::Zero(floats) : load(states + (slot.row - 1) * h + i);
  }

  void forward(const float* inputs, const at::Tensor& weight) const {
    const auto packed = Blocked<T>::of_transpose(h, 3 * h, RowView<float>::of(weight));
    share_out(std::ssize(order.bundles), [&](std::int64_t bundle) {
      const at::Tensor buffer = at::zeros({GruOrder::bundle_size, 3 * h});  // u, which is zero at the start
      const auto terms = RowView<float>::of(buffer);
      for (const auto [first, count] : order.bundles[bundle]) {
        for (std::int64_t slot = first; slot < first + count; ++slot) {
          const float* mask = masks + order.slots[slot].sequence * h;
          for (std::int64_t i = 0; i < h; i += lanes)
            store(hn::Mul(before(order.slots[slot], i), load(mask + i)), read + slot * h + i);
        }
        if (!order.slots[first].starts) {
          packed.multiply({read + first * h, h}, count,
                          [terms](Floats sums, std::int64_t row, std::int64_t column,
                                  std::int64_t /*count*/) { store(sums, terms[row] + column); });
        }
        for (std::int64_t i = 0; i < count; ++i) apply_gates(first + i, inputs, terms[i]);
      }
    });
  }

  void apply_gates(std::int64_t slot, const float* inputs, const float* u) const {
    const GruOrder::Slot& own = order.slots[slot];
    const float* x = inputs + own.row * 3 * h;
    float* saved = gates + slot * 4 * h;
    for (std::int64_t i = 0; i < h; i += lanes) {
      const Floats r = sigmoid(hn::Add(load(x + i), load(u + i)));
      const Floats z = sigmoid(hn::Add(load(x + h + i), load(u + h + i)));
      const Floats c = tanh(hn::MulAdd(r, load(u + 2 * h + i), load(x + 2 * h + i)));
      store(hn::MulAdd(z, hn::Sub(before(own, i), c), c), states + own.row * h + i);
      store(r, saved + i);
      store(z, saved + h + i);
      store(c, saved + 2 * h + i);
      store(load(u + 2 * h + i), saved + 3 * h + i);
    }
  }

  // The gradients of the inputs and the weight.
  torch::autograd::variable_list backward(const float* d_states, const at::Tensor& weight) const {
    const auto rows = std::ssize(order.slots);
    const at::Tensor d_inputs = at::empty({rows, 3 * h}), d_weight = at::empty({3 * h, h});
    const at::Tensor term_buffer = buffer_of<T>(rows * 3 * h);
    const RowView<T> d_terms{data<T>(term_buffer), 3 * h};
    const auto packed = Blocked<T>::of(3 * h, h, RowView<float>::of(weight));
    share_out(std::ssize(order.bundles), [&](std::int64_t bundle) {
      // A sequence keeps its place in the bundle, and this row of it carries the gradient from step to step.
      const at::Tensor buffer = at::zeros({GruOrder::bundle_size, h});
      const auto carry = RowView<float>::of(buffer);
      for (const auto [first, count] : std::views::reverse(order.bundles[bundle])) {
        const GruOrder::Slot* slots = &order.slots[first];
        for (std::int64_t i = 0; i < count; ++i) {
          undo_gates(first + i, d_states + slots[i].row * h, carry[i],
                     data<float>(d_inputs) + slots[i].row * 3 * h, d_terms[first + i]);
        }
        if (slots->starts) continue;
        packed.multiply(
            d_terms.from(first, 0), count,
            [=, this](Floats sums, std::int64_t row, std::int64_t column, std::int64_t /*count*/) {
              float* to = carry[row] + column;
              store(hn::MulAdd(sums, load(masks + slots[row].sequence * h + column), load(to)), to);
            });
      }
    });
    Blocked<T>::of(rows, h, RowView<T>{read, h})
        .multiply_transposed(Blocked<T>::of(rows, 3 * h, d_terms), {data<float>(d_weight), h});
    return {d_inputs, d_weight};
  }

  void undo_gates(std::int64_t slot, const float* d_state, float* carry, float* d_x, T* d_u) const {
    const float* saved = gates + slot * 4 * h;
    for (std::int64_t i = 0; i < h; i += lanes) {
      const Floats r = load(saved + i), z = load(saved + h + i), c = load(saved + 2 * h + i);
      const Floats whole = hn::Add(load(d_state + i), load(carry + i));
      const Floats kept = hn::Mul(whole, z), renewed = hn::Sub(whole, kept);
      const Floats d_c = hn::NegMulAdd(hn::Mul(c, c), renewed, renewed), passed = hn::Mul(d_c, r);
      const Floats d_z = hn::Mul(hn::Mul(renewed, z), hn::Sub(before(order.slots[slot], i), c));
      const Floats d_r = hn::Mul(hn::NegMulAdd(passed, r, passed), load(saved + 3 * h + i));
      store(kept, carry + i);
      store(d_r, d_x + i);
      store(d_z, d_x + h + i);
      store(d_c, d_x + 2 * h + i);
      store(d_r, d_u + i);
      store(d_z, d_u + h + i);
      store(passed, d_u + 2 * h + i);
    }
  }
};

struct DenseGru : torch::autograd::Function<DenseGru> {
  // `kept` holds the masks, the states, what the products read, and the gates.
  template <class T>
  static DenseGruPass<T> pass_over(const Ragged& sequences, const std::vector<at::Tensor>& kept) {
    return {GruOrder(sequences),  kept[0].size(1),  data<float>(kept[0]),
            data<float>(kept[1]), data<T>(kept[2]), data<float>(kept[3])};
  }

  static at::Tensor forward(torch::autograd::AutogradContext* context, const at::Tensor& x,
                            const at::Tensor& weight, const at::Tensor& masks, const Ragged* sequences,
                            at::ScalarType dtype) {
    const std::int64_t rows = x.size(0), h = weight.size(1);
    const std::vector<at::Tensor> kept{masks, at::empty({rows, h}), at::empty({rows, h}, dtype),
                                       at::empty({rows, 4, h}), weight};
    with_element_type(dtype,
                      [&]<class T> { pass_over<T>(*sequences, kept).forward(data<float>(x), weight); });
    context->save_for_backward(kept);
    context->saved_data["offsets"] = sequences->offsets;
    return kept[1];
  }

  static torch::autograd::variable_list backward(torch::autograd::AutogradContext* context,
                                                 const torch::autograd::variable_list& gradients) {
    const auto kept = context->get_saved_variables();
    const Ragged sequences{gradients[0].contiguous(), context->saved_data["offsets"].toIntVector()};
    torch::autograd::variable_list result;
    with_element_type(kept[2].scalar_type(), [&]<class T> {
      result = pass_over<T>(sequences, kept).backward(data<float>(sequences.rows), kept[4]);
    });
    result.resize(5);
    return result;
  }
};

}  // namespace simd
#endif

VTX_INLINE at::Tensor plain::gru(const Ragged& inputs, const at::Tensor& weight, const at::Tensor& masks,
                                 at::ScalarType dtype) {
  const at::Tensor turned = weight.to(dtype).t();
  at::Tensor h = weight.new_zeros({inputs.size(), weight.size(1)});
  std::vector<at::Tensor> states;
  for (const at::Tensor& step : inputs.padded().unbind(1)) {
    const auto x = step.chunk(3, 1);
    const auto u = (masks.defined() ? h * masks : h).to(dtype).mm(turned).to(at::kFloat).chunk(3, 1);
    h = at::lerp(at::addcmul(x[2], (x[0] + u[0]).sigmoid(), u[2]).tanh(), h, (x[1] + u[1]).sigmoid());
    states.push_back(h);
  }
  return inputs.unpad(at::stack(states, 1));
}

VTX_INLINE at::Tensor gru(const Ragged& inputs, const at::Tensor& weight, const at::Tensor& masks,
                          at::ScalarType dtype) {
  const std::int64_t h = weight.size(1);
  const auto fits = [](const at::Tensor& x, at::IntArrayRef shape) {
    return x.scalar_type() == at::kFloat && x.sizes() == shape;
  };
  TORCH_CHECK(fits(weight, {3 * h, h}) && fits(inputs.rows, {inputs.offsets.back(), 3 * h}) &&
                  (!masks.defined() || fits(masks, {inputs.size(), h})),
              "a GRU with the weight ", weight.sizes(), " cannot read ", inputs.rows.sizes(),
              " or its masks");
#ifdef VTX_WITH_KERNELS
  if (is_tunable(inputs.rows) && h % simd::lanes == 0) {
    return simd::DenseGru::apply(inputs.rows.contiguous(), weight.contiguous(),
                                 masks.defined() ? masks.contiguous() : at::ones({inputs.size(), h}), &inputs,
                                 dtype);
  }
#endif
  return plain::gru(inputs, weight, masks, dtype);
}

}  // namespace vtx::kernels
