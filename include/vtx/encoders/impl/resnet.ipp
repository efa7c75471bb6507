#include <utility>

#include <vtx/encoders/resnet.hpp>
#include <vtx/encoders/resnet_config.hpp>

namespace vtx {
namespace detail {

VTX_INLINE std::vector<ConvolutionShape> residual_branch(const ResNetConfig& config,
                                                         const ResNetConfig::Stage& stage, std::int64_t in,
                                                         std::int64_t stride) {
  const std::int64_t inner = stage.inner_width;
  if (inner < 1) throw Error("a stage of width {} leaves its blocks no channels", stage.width);
  if (!config.bottleneck) return {{in, inner, 3, stride}, {inner, stage.width, 3}};
  return {{in, inner, 1, config.stride_first ? stride : 1},
          {inner, inner, 3, config.stride_first ? 1 : stride, config.groups},
          {inner, stage.width, 1}};
}

}  // namespace detail

VTX_INLINE ResNet::ResNet(TowerSource& origin, Weights& weights) {
  const detail::ResNetConfig config = detail::read_resnet_config(origin);
  const auto add = [&](const std::string& role, const detail::UnitNames& names, ConvolutionShape form) {
    return register_module(role,
                           std::make_shared<NormedConvolution>(weights, names.convolution, names.norm, form));
  };

  stem_ = add("stem", config.stem, {.in = 3, .out = config.stem_width, .side = 7, .stride = 2});
  std::int64_t width = config.stem_width, layers = 2;  // a ResNet's name counts its stem and its head
  for (std::int64_t number = 0; number < std::ssize(config.stages); ++number) {
    const auto& stage = config.stages[number];
    for (std::int64_t index = 0; index < stage.blocks; ++index) {
      const std::int64_t stride = index == 0 ? stage.stride : 1;
      const std::string role = std::format("stage{}_block{}_", number, index);
      Block& block = blocks_.emplace_back();
      for (const ConvolutionShape& form : detail::residual_branch(config, stage, width, stride)) {
        const auto unit = std::ssize(block.branch);
        block.branch.push_back(add(role + std::to_string(unit), config.unit(number, index, unit), form));
      }
      if (stride != 1 || width != stage.width) {
        block.shortcut = add(role + "shortcut", config.shortcut(number, index),
                             {.in = width, .out = stage.width, .side = 1, .stride = stride, .relu = false});
      }
      width = stage.width;
      layers += std::ssize(block.branch);
    }
  }
  shape = {.width = width, .layers = layers};
  output_width = width;
  preprocessing = config.preprocessing;
  classifier = Classifier::find(weights, config.head, width, origin.config());
}

VTX_INLINE at::Tensor ResNet::forward(const at::Tensor& pixels) const {
  const at::Tensor images =
      normalise(pixels.flatten(2)).to(dtype_of(runtime.precision)).view(pixels.sizes()).permute({0, 3, 1, 2});
  at::Tensor x = kernels::max_pool(stem_->forward(images));
  for (const Block& block : blocks_) {
    at::Tensor inner = x;
    for (std::size_t unit = 0; unit + 1 < block.branch.size(); ++unit)
      inner = block.branch[unit]->forward(inner);
    x = block.branch.back()->forward(inner, block.shortcut ? block.shortcut->forward(x) : x);
  }
  return x.permute({0, 2, 3, 1}).flatten(1, 2).mean(1, /*keepdim=*/false, at::kFloat);
}

}  // namespace vtx
