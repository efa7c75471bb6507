#pragma once

#include <memory>
#include <vector>

#include <vtx/encoders/staged.hpp>
#include <vtx/encoders/visual_tower.hpp>

namespace vtx {

/// ViT (Dosovitskiy et al. 2021), DINOv2 (Oquab et al. 2023) and CLIP's vision half (Radford et al. 2021).
/// The feature is the class token after the last norm, projected in CLIP.
class VisionTransformer : public VisualTower, public StagedVisual {
 public:
  /// `origin` gives the configuration, and `weights` the parameters.
  VisionTransformer(TowerSource& origin, Weights& weights);

  at::Tensor forward(const at::Tensor& pixels) const override { return finish(embed(pixels), 0); }

  std::vector<at::Tensor> embedding_parameters() const override;
  Transformer& blocks() const override { return *blocks_; }
  Ragged embed(const at::Tensor& pixels) const override;
  at::Tensor finish(Ragged tokens, std::int64_t first_block) const override;

 private:
  std::int64_t patch_size_;
  std::vector<std::int64_t> merge_schedule_;
  at::Tensor class_token_, positions_;
  std::shared_ptr<Linear> patches_, projection_;
  std::shared_ptr<LayerNorm> input_norm_, output_norm_;
  std::shared_ptr<Transformer> blocks_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/encoders/impl/vision_transformer.ipp>
#endif
