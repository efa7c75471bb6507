#include <cmath>

#include <ATen/Parallel.h>

#include <vtx/kernels/norm.hpp>
#include <vtx/nn/layers.hpp>

namespace vtx {

VTX_INLINE Linear::Linear(const at::Tensor& weight, const at::Tensor& bias)
    : weight_(register_parameter("weight", weight, false)),
      bias_(bias.defined() ? register_parameter("bias", bias, false) : bias) {}

VTX_INLINE Linear::Linear(Weights& weights, const std::string& name, std::int64_t in, std::int64_t out,
                          bool biased)
    : Linear(weights.take(name + ".weight", {out, in}),
             biased ? weights.take(name + ".bias", {out}) : at::Tensor()) {}

VTX_INLINE LayerNorm::LayerNorm(Weights& weights, const std::string& name, std::int64_t width, double epsilon)
    : gain_(register_parameter("weight", weights.take(name + ".weight", {width}), false)),
      bias_(register_parameter("bias", weights.take(name + ".bias", {width}), false)),
      epsilon_(epsilon) {}

VTX_INLINE at::Tensor LayerNorm::forward(const at::Tensor& x, at::ScalarType dtype) const {
  return kernels::layer_norm(x, gain_, bias_, epsilon_, dtype);
}

VTX_INLINE at::Tensor dropout_mask(std::span<const Random> keys, std::int64_t width, double rate) {
  if (rate < 0 || rate >= 1) throw Error("a dropout rate must be at least 0 and below 1, not {}", rate);
  at::Tensor mask = at::empty({std::ssize(keys), width}, at::kFloat);
  const auto threshold = static_cast<std::uint32_t>(std::ldexp(rate, 32));
  const auto kept = static_cast<float>(1 / (1 - rate));
  auto* values = mask.data_ptr<float>();
  at::parallel_for(0, std::ssize(keys), /*grain_size=*/16, [=](std::int64_t first, std::int64_t last) {
    for (std::int64_t sample = first; sample < last; ++sample) {
      Random key = keys[sample];
      for (float& value : std::span(values + sample * width, width))
        value = static_cast<std::uint32_t>(key.next()) < threshold ? 0 : kept;
    }
  });
  return mask;
}

}  // namespace vtx
