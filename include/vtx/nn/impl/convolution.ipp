#include <ATen/TensorOperators.h>

#include <vtx/nn/convolution.hpp>

namespace vtx {

VTX_INLINE NormedConvolution::NormedConvolution(Weights& weights, const std::string& name,
                                                const std::string& norm, ConvolutionShape shape)
    : shape_(shape) {
  constexpr double epsilon = 1e-5;
  const at::Tensor filters =
      weights.take(name + ".weight", {shape.out, shape.in / shape.groups, shape.side, shape.side});
  const auto of_norm = [&](const char* part) { return weights.take(norm + part, {shape.out}); };
  const at::Tensor gain = of_norm(".weight"), scale = gain / (of_norm(".running_var") + epsilon).sqrt();
  const at::Tensor shift = of_norm(".bias");
  weight_ = register_parameter("weight", filters * scale.view({-1, 1, 1, 1}), false);
  bias_ = register_parameter("bias", shift - of_norm(".running_mean") * scale, false);
}

}  // namespace vtx
