#pragma once

#include <memory>

#include <vtx/encoders/staged.hpp>
#include <vtx/encoders/text_tower.hpp>

namespace vtx {

/// CLIP's text half (Radford et al. 2021). Every token is projected; the sentence is the first end token.
class ClipText : public TextTower, public StagedText {
 public:
  /// `origin` gives the configuration, and `weights` the parameters.
  ClipText(TowerSource& origin, Weights& weights, Tokenizer own_tokenizer);

  Encoded forward(const Ragged& ids) const override { return finish(ids, embed(ids), 0); }

  std::vector<at::Tensor> embedding_parameters() const override { return {words_, positions_}; }
  Transformer& blocks() const override { return *blocks_; }
  at::Tensor embed(const Ragged& ids) const override;
  Encoded finish(const Ragged& ids, const at::Tensor& tokens, std::int64_t first_block) const override;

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
