#include <algorithm>

#include <ATen/ATen.h>

#include <vtx/nn/head_transformer.hpp>

namespace vtx {

VTX_INLINE HeadTransformer::HeadTransformer(const HeadShape& shape, std::int64_t longest,
                                            double branch_scale) {
  constexpr std::int64_t head_size = 64;
  const std::int64_t width = shape.width;
  RandomWeights weights(shape.random);
  positions_ = register_parameter("positions", weights.take("positions", {longest, width}), false);
  blocks_ = register_module(
      "blocks",
      std::make_shared<Transformer>(TransformerConfig{.width = width,
                                                      .layers = 4,
                                                      .heads = width % head_size == 0 ? width / head_size : 1,
                                                      .inner_width = 4 * width,
                                                      .activation = kernels::Activation::quick_gelu},
                                    weights,
                                    BlockNames{"", "query", "key", "value", "output", "attention_norm",
                                               "expand", "contract", "feed_forward_norm"}));

  const auto expand = shape.clip_text.find("blocks.0.expand.weight");
  const bool fits = expand != shape.clip_text.end() && expand->second.size(0) == 4 * width &&
                    expand->second.size(1) == width;
  const at::NoGradGuard no_gradients;
  for (const auto& [name, parameter] : state_of(*this)) {
    if (const auto found = shape.clip_text.find(name); fits && found != shape.clip_text.end()) {
      const std::int64_t rows = std::min(parameter.size(0), found->second.size(0));  // positions may differ
      parameter.slice(0, 0, rows).copy_(found->second.slice(0, 0, rows));
    } else if (name.ends_with(".output.weight") || name.ends_with(".contract.weight")) {
      parameter.mul_(branch_scale);
    }
  }
  make_trainable(*this);
}

VTX_INLINE Ragged HeadTransformer::forward(const Ragged& x, const at::Tensor& mask, at::ScalarType dtype,
                                           Outputs outputs) const {
  const at::Tensor placed = x.rows + at::embedding(positions_, x.positions());
  return blocks_->forward(x.with(mask.defined() ? placed * mask : placed), dtype, outputs);
}

}  // namespace vtx
