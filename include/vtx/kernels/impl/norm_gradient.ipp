#include <vtx/kernels/norm.hpp>
#include <vtx/kernels/norm_gradient.hpp>

namespace vtx::kernels {

VTX_INLINE at::Tensor differentiable_layer_norm(const at::Tensor& x, const at::Tensor& gain,
                                                const at::Tensor& bias, double epsilon,
                                                at::ScalarType dtype) {
  return plain::layer_norm(x, gain, bias, epsilon, dtype);
}

}  // namespace vtx::kernels
