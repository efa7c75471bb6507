#pragma once

#include <vtx/losses/similarity.hpp>

namespace vtx {

/// X-CLIP's score (Ma et al. 2022): the mean of four terms, for a sentence t with words wᵢ and a clip v with
/// frames fⱼ. A(x) = Σᵢⱼ softmax(x/0.01)ᵢ Mᵢⱼ xⱼ is attention over similarities, each use with its own M.
///
///     sentence-clip   tᵀGv
///     word-clip       A(wᵢ·v)
///     sentence-frame  A(t·fⱼ)
///     word-frame      with Cᵢⱼ = wᵢᵀLfⱼ, the mean of A(A of each column) and A(A of each row)
///
/// G, L and the six M are learned from the identity, as in the authors' code; their paper has no M. Unlike in
/// that code, padding takes no part.
class MultiGrained : public Similarity {
 public:
  static constexpr std::string_view kind = "multi-grained";
  explicit MultiGrained(const HeadShape& shape);

  at::Tensor forward(const Encoded& texts, const Encoded& clips, at::ScalarType dtype) const override;

 private:
  at::Tensor global_, local_;                                  // G and L
  at::Tensor word_clip_, column_words_, row_summaries_;        // [max_words, max_words]
  at::Tensor sentence_frame_, row_frames_, column_summaries_;  // [max_frames, max_frames]
};

static_assert(SimilarityPolicy<MultiGrained>);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/losses/impl/multi_grained.ipp>
#endif
