#include <utility>

#include <ATen/ATen.h>
#include <torch/csrc/autograd/custom_function.h>

#include <vtx/nn/recompute.hpp>

namespace vtx {
namespace detail {

struct Recomputed : torch::autograd::Function<Recomputed> {
  struct Layer : torch::CustomClassHolder {
    std::function<at::Tensor(const at::Tensor&)> run;
  };

  // Both passes record a graph, so that they take the same kernels and round alike. A frozen layer may
  // overwrite an input that has no gradient, so it gets a copy.
  static std::pair<at::Tensor, at::Tensor> record(const Layer& layer, const at::Tensor& x) {
    const at::AutoGradMode gradients(true);
    const at::Tensor input = x.requires_grad() ? x.detach().requires_grad_() : x.clone();
    return {input, layer.run(input)};
  }

  // Autograd cannot see the layer's parameters. `anchor` stands for them, so that it calls `backward`.
  static at::Tensor forward(torch::autograd::AutogradContext* context, const at::Tensor& x,
                            const at::Tensor& /*anchor*/, const c10::intrusive_ptr<Layer>& layer) {
    context->save_for_backward({x});
    context->saved_data["layer"] = c10::IValue::make_capsule(layer);
    return record(*layer, x).second.detach();
  }

  static torch::autograd::variable_list backward(torch::autograd::AutogradContext* context,
                                                 const torch::autograd::variable_list& gradients) {
    const auto layer = c10::static_intrusive_pointer_cast<Layer>(context->saved_data["layer"].toCapsule());
    const auto [input, output] = record(*layer, context->get_saved_variables()[0]);
    if (output.requires_grad()) output.backward(gradients[0]);
    return {input.grad(), {}, {}};
  }
};

}  // namespace detail

VTX_INLINE at::Tensor recomputed(std::function<at::Tensor(const at::Tensor&)> layer, const at::Tensor& x) {
  const auto held = c10::make_intrusive<detail::Recomputed::Layer>();
  held->run = std::move(layer);
  return detail::Recomputed::apply(x, at::empty({0}, x.options()).requires_grad_(), held);
}

}  // namespace vtx
