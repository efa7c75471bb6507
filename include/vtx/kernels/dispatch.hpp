#pragma once

#include <ATen/core/Tensor.h>
#include <c10/core/GradMode.h>

namespace vtx::kernels {

/// Whether autograd would record an operation on these tensors, some of which may be undefined.
template <class... Tensors>
bool needs_gradient(const Tensors&... tensors) {
  return c10::GradMode::is_enabled() && ((tensors.defined() && tensors.requires_grad()) || ...);
}

/// Whether the tuned CPU kernels can read `x`.
inline bool is_tunable(const at::Tensor& x) {
  return x.is_cpu() && x.numel() > 0 && (x.scalar_type() == at::kFloat || x.scalar_type() == at::kBFloat16);
}

}  // namespace vtx::kernels
