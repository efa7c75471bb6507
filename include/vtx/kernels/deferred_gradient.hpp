#pragma once

#include <functional>
#include <vector>

#include <vtx/kernels/saved.hpp>

namespace vtx::kernels {

/// For tensors that every step of a recurrence reads. Autograd would make a whole gradient of each at every
/// step, and add those up. Instead the steps take this function's empty result as an input, and leave their
/// shares wherever suits them. Once all have, `collect` returns the gradient of each of `tensors`.
struct DeferredGradient : torch::autograd::Function<DeferredGradient> {
  using Collect = std::function<std::vector<at::Tensor>()>;

  static at::Tensor forward(torch::autograd::AutogradContext* context, at::TensorList /*tensors*/,
                            const Collect& collect) {
    save_value(context, collect);
    return at::empty({0});
  }

  static torch::autograd::variable_list backward(torch::autograd::AutogradContext* context,
                                                 const torch::autograd::variable_list& /*gradients*/) {
    torch::autograd::variable_list gradients = saved_value<Collect>(context)();
    gradients.emplace_back();
    return gradients;
  }
};

}  // namespace vtx::kernels
