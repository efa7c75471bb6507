#include <vector>

#include <ATen/ATen.h>
#include <torch/csrc/autograd/custom_function.h>

#include <vtx/kernels/dispatch.hpp>
#include <vtx/kernels/gru_backward.hpp>
#include <vtx/kernels/gru_graph.hpp>
#include <vtx/kernels/row_product.hpp>
#include <vtx/kernels/semantic_gru.hpp>

namespace vtx::kernels {

#ifdef VTX_WITH_KERNELS
namespace simd {

struct FusedGru : torch::autograd::Function<FusedGru> {
  // `in` holds the tensors in the order of GruBackward::gradients, and then the masks.
  static at::Tensor forward(torch::autograd::AutogradContext* context, at::TensorList in,
                            const Ragged* sequences, at::ScalarType dtype) {
    const std::int64_t rows = in[0].size(0), hidden = in[0].size(1);
    const GruTrace trace{at::empty({rows, hidden}), at::empty({rows, 6, in[2].size(2)}),
                         at::empty({rows, 4, hidden}, dtype), at::empty({rows, 3})};
    with_element_type(dtype, [&]<class T> {
      const GruForward<T> pass(sequences->with(in[0]), in[1], {in[2], in[3], in[8]},
                               {in[4], in[5], in[6], in[7]}, trace);
    });
    std::vector<at::Tensor> saved = in.vec();
    saved.insert(saved.end(), {trace.out, trace.lowered, trace.normal, trace.scales});
    context->save_for_backward(saved);
    context->saved_data["offsets"] = sequences->offsets;
    return trace.out;
  }

  static torch::autograd::variable_list backward(torch::autograd::AutogradContext* context,
                                                 const torch::autograd::variable_list& gradients) {
    const auto in = context->get_saved_variables();
    const GruTrace trace{in[9], in[10], in[11], in[12]};
    torch::autograd::variable_list result;
    with_element_type(trace.normal.scalar_type(), [&]<class T> {
      result =
          GruBackward<T>({in[0], context->saved_data["offsets"].toIntVector()}, in[1], {in[2], in[3], in[8]},
                         {in[4], in[5], in[6], in[7]}, trace, gradients[0].contiguous())
              .gradients();
    });
    result.resize(result.size() + 3);
    return result;
  }
};

}  // namespace simd
#endif

VTX_INLINE at::Tensor plain::semantic_gru(const Ragged& inputs, const at::Tensor& state,
                                          const GruContext& context, const GruWeights& weights,
                                          at::ScalarType dtype) {
  const auto branch = [&](std::int64_t b, const at::Tensor& a) {
    const at::Tensor low = plain::row_product(a * context.masks.select(1, b), weights.down[b], dtype);
    return plain::row_product(low * context.factors.select(1, b), weights.up[b], dtype);
  };
  const auto gate = [&](std::int64_t g, const at::Tensor& x, const at::Tensor& from_state) {
    return at::layer_norm(branch(g, x) + from_state + context.video.select(1, g), {x.size(1)},
                          weights.gain[g], weights.bias[g], gru_norm_epsilon);
  };
  std::vector<at::Tensor> states;
  at::Tensor h = state;
  for (const at::Tensor& x : inputs.padded().unbind(1)) {
    const at::Tensor z = gate(0, x, branch(3, h)).sigmoid(), r = gate(1, x, branch(4, h)).sigmoid();
    h = (1 - z) * h + z * gate(2, x, r * branch(5, h)).tanh();
    states.push_back(h);
  }
  return inputs.unpad(at::stack(states, 1));
}

VTX_INLINE at::Tensor semantic_gru(const Ragged& inputs, const at::Tensor& state, const GruContext& context,
                                   const GruWeights& weights, at::ScalarType dtype) {
  if (!state.is_cpu()) return replayed_gru(inputs, state, context, weights, dtype);
#ifdef VTX_WITH_KERNELS
  const std::int64_t n = inputs.size(), h = weights.up.size(2), f = weights.up.size(1);
  std::vector<at::Tensor> in;
  bool fits = h % simd::lanes == 0 && f % simd::lanes == 0;
  const auto take = [&](const at::Tensor& tensor, at::IntArrayRef shape) {
    fits = fits && is_tunable(tensor) && tensor.scalar_type() == at::kFloat && tensor.sizes() == shape;
    in.push_back(tensor.contiguous());
  };
  take(inputs.rows, {inputs.offsets.back(), h});
  take(state, {n, h});
  take(context.factors, {n, 6, f});
  take(context.video, {n, 3, h});
  take(weights.down, {6, h, f});
  take(weights.up, {6, f, h});
  take(weights.gain, {3, h});
  take(weights.bias, {3, h});
  take(context.masks, {n, 6, h});
  if (fits) return simd::FusedGru::apply(at::TensorList(in), &inputs, dtype);
#endif
  return plain::semantic_gru(inputs, state, context, weights, dtype);
}

}  // namespace vtx::kernels
