#include <utility>

#include <ATen/ATen.h>

#include <vtx/kernels/saved.hpp>
#include <vtx/nn/recompute.hpp>

namespace vtx {
namespace detail {

struct Recomputed : torch::autograd::Function<Recomputed> {
  using Layer = std::function<at::Tensor(const at::Tensor&)>;

  // Both passes record a graph, so that they take the same kernels and round alike. A frozen layer may
  // overwrite an input that has no gradient, so it gets a copy.
  static std::pair<at::Tensor, at::Tensor> record(const Layer& layer, const at::Tensor& x) {
    const at::AutoGradMode gradients(true);
    const at::Tensor input = x.requires_grad() ? x.detach().requires_grad_() : x.clone();
    return {input, layer(input)};
  }

  // Autograd cannot see the layer's parameters. `anchor` stands for them, so that it calls `backward`.
  static at::Tensor forward(torch::autograd::AutogradContext* context, const at::Tensor& x,
                            const at::Tensor& /*anchor*/, const Layer& layer) {
    context->save_for_backward({x});
    kernels::save_value(context, layer);
    return record(layer, x).second.detach();
  }

  static torch::autograd::variable_list backward(torch::autograd::AutogradContext* context,
                                                 const torch::autograd::variable_list& gradients) {
    const auto [input, output] =
        record(kernels::saved_value<Layer>(context), context->get_saved_variables()[0]);
    if (output.requires_grad()) output.backward(gradients[0]);
    return {input.grad(), {}, {}};
  }
};

}  // namespace detail

VTX_INLINE at::Tensor recomputed(const std::function<at::Tensor(const at::Tensor&)>& layer,
                                 const at::Tensor& x) {
  return detail::Recomputed::apply(x, at::empty({0}, x.options().dtype(at::kFloat)).requires_grad_(), layer);
}

}  // namespace vtx
