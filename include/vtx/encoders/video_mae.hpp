#pragma once

#include <cstdint>
#include <memory>

#include <vtx/encoders/visual_tower.hpp>
#include <vtx/nn/transformer.hpp>

namespace vtx {

/// VideoMAE (Tong et al. 2022), fine-tuned to classify: a ViT on tubelets, which are patches that span a few
/// frames. It reads a whole clip, and the feature is the normed mean of all tokens.
class VideoMae : public VisualTower {
 public:
  VideoMae(TowerSource& origin, Weights& weights);

  at::Tensor forward(const at::Tensor& pixels) const override;

 private:
  std::int64_t patch_size_, tubelet_frames_;
  at::Tensor positions_;
  std::shared_ptr<Linear> tubelets_;
  std::shared_ptr<Transformer> blocks_;
  std::shared_ptr<LayerNorm> output_norm_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/encoders/impl/video_mae.ipp>
#endif
