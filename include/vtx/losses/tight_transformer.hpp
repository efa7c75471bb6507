#pragma once

#include <memory>

#include <vtx/losses/similarity.hpp>
#include <vtx/nn/head_transformer.hpp>

namespace vtx {

/// CLIP4Clip's tightTransf (Luo et al. 2021). A transformer reads each pair as [sentence, frames…], and a
/// norm and two layers turn its first output into a logit. As in the authors' code, there are no type
/// embeddings. In training a tenth of the input is dropped, by a mask that depends on the pair's two keys
/// alone. A large batch is recomputed in pieces for its gradient, so memory does not grow with the number of
/// pairs.
class TightTransformer : public Similarity {
 public:
  static constexpr std::string_view kind = "tight-transformer";
  static constexpr double dropout = 0.1;
  explicit TightTransformer(const HeadShape& shape);

  Grain grain() const override { return Grain::raw; }
  bool gives_logits() const override { return true; }

  at::Tensor forward(const Encoded& texts, const Encoded& clips, at::ScalarType dtype) const override {
    return keyed_forward(texts, clips, dtype, {});
  }
  at::Tensor keyed_forward(const Encoded& texts, const Encoded& clips, at::ScalarType dtype,
                           PairKeys keys) const override;
  at::Tensor scores(const Encoded& texts, const Encoded& clips, at::ScalarType dtype) const override {
    return scores_in_tiles(texts, clips, dtype, 8, 8);
  }

 private:
  at::Tensor pair_logits(const at::Tensor& sentences, const Ragged& frames, at::ScalarType dtype,
                         PairKeys keys) const;

  std::shared_ptr<HeadTransformer> encoder_;
  std::shared_ptr<LayerNorm> norm_;
  std::shared_ptr<Linear> hidden_, logit_;
};

static_assert(SimilarityPolicy<TightTransformer>);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/losses/impl/tight_transformer.ipp>
#endif
