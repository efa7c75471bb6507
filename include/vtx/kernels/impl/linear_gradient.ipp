#include <vtx/kernels/linear_gradient.hpp>
#include <vtx/kernels/product.hpp>

namespace vtx::kernels {

VTX_INLINE at::Tensor differentiable_linear(const at::Tensor& x, const at::Tensor& weight,
                                            const at::Tensor& bias, TrainingWeights& /*packed*/,
                                            const LinearOptions& options) {
  return plain::linear(x, weight, bias, options);
}

}  // namespace vtx::kernels
