#pragma once

#include <concepts>

#include <vtx/losses/similarity.hpp>

namespace vtx {

/// A retrieval objective. `Score` is the similarity that it trains, which also scores at test time. `loss`
/// takes scaled scores [texts, clips] and each text's own clip, int64 [texts], and returns a scalar. Every
/// clip owns at least one text.
template <class T>
concept RetrievalLoss = SimilarityPolicy<typename T::Score> && requires(const at::Tensor& tensor) {
  { T::loss(tensor, tensor) } -> std::same_as<at::Tensor>;
};

/// The mean of the text-to-clip and clip-to-text cross-entropies. A clip's other captions are left out of its
/// softmax rather than counted as negatives; with one caption a clip this is CLIP's loss.
at::Tensor symmetric_contrastive_loss(const at::Tensor& logits, const at::Tensor& owners);

template <class SimilarityType>
struct Contrastive {
  static_assert(SimilarityPolicy<SimilarityType>,
                "Contrastive takes a similarity, such as MultiGrained or Cosine");
  using Score = SimilarityType;
  static at::Tensor loss(const at::Tensor& logits, const at::Tensor& owners) {
    return symmetric_contrastive_loss(logits, owners);
  }
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/losses/impl/contrastive.ipp>
#endif
