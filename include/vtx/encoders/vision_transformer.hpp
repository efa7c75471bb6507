#pragma once

#include <memory>

#include <vtx/encoders/visual_tower.hpp>
#include <vtx/nn/transformer.hpp>

namespace vtx {

/// ViT (Dosovitskiy et al. 2021), DINOv2 (Oquab et al. 2023) and CLIP's vision half (Radford et al. 2021).
/// The feature is the class token after the last norm, projected in CLIP.
class VisionTransformer : public VisualTower {
 public:
  /// `origin` gives the configuration, and `weights` the parameters.
  VisionTransformer(TowerSource& origin, Weights& weights);

  at::Tensor forward(const at::Tensor& pixels) const override;
  void append_patch_mean() override;

 private:
  std::int64_t patch_size_;
  bool appends_patch_mean_ = false;
  at::Tensor class_token_, positions_;
  std::shared_ptr<Linear> patches_, projection_;
  std::shared_ptr<LayerNorm> input_norm_, output_norm_;
  std::shared_ptr<Transformer> blocks_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/encoders/impl/vision_transformer.ipp>
#endif
