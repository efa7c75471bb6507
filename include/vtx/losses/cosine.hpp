#pragma once

#include <vtx/kernels/product.hpp>
#include <vtx/losses/similarity.hpp>

namespace vtx {

/// The cosine of sentence and clip, as in CLIP4Clip (Luo et al. 2021).
class Cosine : public Similarity {
 public:
  static constexpr std::string_view kind = "cosine";
  explicit Cosine(const HeadShape& /*shape*/) {}

  at::Tensor forward(const Encoded& texts, const Encoded& clips, at::ScalarType /*dtype*/) const override {
    return kernels::matmul(texts.whole, clips.whole.t());
  }
};

static_assert(SimilarityPolicy<Cosine>);

}  // namespace vtx
