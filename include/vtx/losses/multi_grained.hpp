#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include <vtx/kernels/multi_grained.hpp>
#include <vtx/losses/similarity.hpp>

namespace vtx {

/// Which terms make up the score, and whether padding is kept out of them.
struct MultiGrainedOptions {
  bool sentence_clip = true, word_clip = true, sentence_frame = true, word_frame = true;
  /// The authors' code has no masks: pad tokens and blank frames compete with the real ones.
  bool masked = true;
};

/// X-CLIP's score (Ma et al. 2022): the mean of four terms, for a sentence t with words wᵢ and a clip v with
/// frames fⱼ. A(x) = Σᵢⱼ softmax(x/0.01)ᵢ Mᵢⱼ xⱼ is attention over similarities, each use with its own M.
///
///     sentence-clip   tᵀGv
///     word-clip       A(wᵢ·v)
///     sentence-frame  A(t·fⱼ)
///     word-frame      with Cᵢⱼ = wᵢᵀLfⱼ, the mean of A(A of each column) and A(A of each row)
///
/// G, L and the six M are learned from the identity, as in the authors' code; their paper has no M.
class MultiGrainedScore : public Similarity {
 public:
  MultiGrainedScore(const HeadShape& shape, MultiGrainedOptions options);

  Grain grain() const override { return grain_; }
  at::Tensor forward(const Encoded& texts, const Encoded& clips, at::ScalarType dtype) const override;
  at::Tensor scores(const Encoded& texts, const Encoded& clips, at::ScalarType dtype) const override;

 private:
  Grain grain_;
  kernels::MultiGrainedWeights weights_;
};

namespace detail {

template <MultiGrainedOptions Options>
inline constexpr auto multi_grained_kind = [] {
  std::array<char, 96> text{};
  auto end = text.begin();
  const auto add = [&](bool wanted, std::string_view part) {
    if (wanted) end = std::ranges::copy(part, end).out;
  };
  add(true, "multi-grained");
  add(!Options.masked, " unmasked");
  add(!Options.sentence_clip, " no-sentence-clip");
  add(!Options.word_clip, " no-word-clip");
  add(!Options.sentence_frame, " no-sentence-frame");
  add(!Options.word_frame, " no-word-frame");
  return text;
}();

}  // namespace detail

/// As in `MultiGrainedWith<{.word_frame = false}>`.
template <MultiGrainedOptions Options>
class MultiGrainedWith : public MultiGrainedScore {
  static_assert(Options.sentence_clip || Options.word_clip || Options.sentence_frame || Options.word_frame,
                "MultiGrainedWith needs at least one of its four terms");

 public:
  static constexpr std::string_view kind = detail::multi_grained_kind<Options>.data();
  explicit MultiGrainedWith(const HeadShape& shape) : MultiGrainedScore(shape, Options) {}
};

using MultiGrained = MultiGrainedWith<MultiGrainedOptions{}>;
using UnmaskedMultiGrained = MultiGrainedWith<MultiGrainedOptions{.masked = false}>;

static_assert(SimilarityPolicy<MultiGrained> && SimilarityPolicy<UnmaskedMultiGrained>);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/losses/impl/multi_grained.ipp>
#endif
