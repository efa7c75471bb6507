#pragma once

#include <memory>

#include <vtx/encoders/text_tower.hpp>
#include <vtx/nn/transformer.hpp>

namespace vtx {

/// CLIP's text half (Radford et al. 2021). Every token is projected; the sentence is the first end token.
class ClipText : public TextTower {
 public:
  /// `origin` gives the configuration, and `weights` the parameters.
  ClipText(TowerSource& origin, Weights& weights, Tokenizer own_tokenizer);

  Encoded forward(const Ragged& ids) const override;

 private:
  at::Tensor words_, positions_;
  std::shared_ptr<Transformer> blocks_;
  std::shared_ptr<LayerNorm> output_norm_;
  std::shared_ptr<Linear> projection_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/encoders/impl/clip_text.ipp>
#endif
