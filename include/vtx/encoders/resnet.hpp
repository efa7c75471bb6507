#pragma once

#include <memory>
#include <vector>

#include <vtx/encoders/visual_tower.hpp>
#include <vtx/nn/convolution.hpp>

namespace vtx {

/// ResNet (He et al. 2016) and ResNeXt (Xie et al. 2017), from Transformers' or timm's checkpoints. The
/// feature is the spatial mean of the last stage. In bf16, the activations between layers are bf16 too.
class ResNet : public VisualTower {
 public:
  ResNet(TowerSource& origin, Weights& weights);

  at::Tensor forward(const at::Tensor& pixels) const override;

 private:
  struct Block {
    std::vector<std::shared_ptr<NormedConvolution>> branch;
    std::shared_ptr<NormedConvolution> shortcut;  ///< null where the input is added as it is
  };

  std::shared_ptr<NormedConvolution> stem_;
  std::vector<Block> blocks_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/encoders/impl/resnet.ipp>
#endif
