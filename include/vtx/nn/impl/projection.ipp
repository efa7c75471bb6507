#include <vtx/nn/projection.hpp>

namespace vtx {

VTX_INLINE Projection::Projection(std::int64_t in, std::int64_t out, Random random)
    : mean_(register_buffer("mean", at::zeros({in}))), scale_(register_buffer("scale", at::ones({in}))) {
  RandomWeights weights(random);
  linear_ = register_module("linear", std::make_shared<Linear>(weights, "linear", in, out));
  make_trainable(*linear_);
}

VTX_INLINE void Projection::standardise_on(const at::Tensor& examples) {
  const auto [variance, mean] =
      at::var_mean(examples.detach().to(at::kFloat), {0}, /*correction=*/at::Scalar(0));
  mean_.copy_(mean);
  // The floor keeps a feature that hardly varies from being blown up into noise.
  scale_.copy_((variance + 0.01 * variance.mean() + 1e-12).rsqrt());
}

VTX_INLINE void Projection::start_from(const at::Tensor& map, const at::Tensor& bias) {
  const at::NoGradGuard no_gradients;
  const std::int64_t count = map.size(1), out = linear_->weight().size(0);
  if (count > out) throw Error("a projection {} wide cannot start from a map with {} outputs", out, count);
  const at::Tensor own = map.to(mean_);
  linear_->weight().mul_(0.01).narrow(0, 0, count).copy_(own.t() / scale_);
  linear_->bias().mul_(0.01).narrow(0, 0, count).copy_(bias.to(mean_) + mean_.matmul(own));
}

VTX_INLINE at::Tensor Projection::forward(const at::Tensor& x, const at::Tensor& mask,
                                          at::ScalarType dtype) const {
  at::Tensor standard = (x.to(at::kFloat) - mean_).mul_(scale_);
  if (mask.defined()) standard.mul_(mask);
  return linear_->forward(standard.to(dtype), {.widen = true});
}

}  // namespace vtx
