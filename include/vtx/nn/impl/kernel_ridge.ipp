#include <vtx/core/error.hpp>
#include <vtx/kernels/row_product.hpp>
#include <vtx/nn/kernel_ridge.hpp>

namespace vtx {

VTX_INLINE KernelRidge::KernelRidge(std::int64_t examples, std::int64_t width) {
  if (examples < 1 || examples > max_examples)
    throw Error("kernel regression takes from 1 to {} examples, not {}", max_examples, examples);
  mean_ = register_buffer("mean", at::zeros({width}));
  directions_ = register_buffer("directions", at::zeros({examples, width}));
  inverse_ = register_buffer("inverse", at::zeros({examples, examples}));
}

VTX_INLINE at::Tensor KernelRidge::directions_of(const at::Tensor& rows) const {
  const at::Tensor centred = rows - mean_;
  return centred / centred.norm(2, 1, true).clamp_min(1e-12);
}

VTX_INLINE at::Tensor KernelRidge::kernel(const at::Tensor& directions) const {
  return kernels::row_product(directions, directions_.t(), at::kFloat).sub_(1).exp_().add_(1);
}

VTX_INLINE void KernelRidge::fit(const at::Tensor& examples, double ridge) {
  mean_.copy_(examples.mean(0));
  directions_.copy_(directions_of(examples));
  const at::Tensor gram = kernel(directions_).to(at::kDouble);
  gram.diagonal().add_(ridge);
  inverse_.copy_(at::cholesky_inverse(at::linalg_cholesky(gram)));
}

VTX_INLINE at::Tensor KernelRidge::weights(const at::Tensor& rows) const {
  return kernels::row_product(kernel(directions_of(rows)), inverse_, at::kFloat);
}

// By the block inverse, leaving out i gives example j the weight −inverse[i, j] / inverse[i, i].
VTX_INLINE at::Tensor KernelRidge::held_out_weights() const {
  return (-inverse_ / inverse_.diagonal().unsqueeze(1)).fill_diagonal_(0);
}

}  // namespace vtx
