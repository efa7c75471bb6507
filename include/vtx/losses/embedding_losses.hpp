#pragma once

#include <concepts>

#include <ATen/ops/mse_loss.h>

#include <vtx/nn/encoded.hpp>

namespace vtx {

/// A scalar from the vectors of a batch's sentences and clips, both fp32 [pairs, width]. Row i of each is a
/// pair, and no clip comes twice. `trains_clips` says whether it can train the clips' vectors too, without
/// their all falling on one point. Stateless.
template <class T>
concept EmbeddingLoss = requires(const at::Tensor& sentences, const at::Tensor& clips) {
  { T::loss(sentences, clips) } -> std::same_as<at::Tensor>;
  { T::trains_clips } -> std::convertible_to<bool>;
};

/// The mean over all elements.
struct SquaredError {
  static constexpr bool trains_clips = false;
  static at::Tensor loss(const at::Tensor& sentences, const at::Tensor& clips) {
    return at::mse_loss(sentences, clips);
  }
};

/// Σ over sentences of max(0, margin + the cosine of the closest wrong clip − that of the right one), as
/// W2VV++ (Li et al. 2019) takes it from VSE++ (Faghri et al. 2018).
template <double Margin = 0.2>
struct HardestNegative {
  static constexpr bool trains_clips = true;
  static at::Tensor loss(const at::Tensor& sentences, const at::Tensor& clips) {
    const at::Tensor cosines = unit_length(sentences).mm(unit_length(clips).t()), right = cosines.diagonal();
    const at::Tensor own = right.new_ones({right.size(0)}).diag().gt(0);
    return (Margin + cosines - right.unsqueeze(1)).masked_fill(own, 0).amax(1).sum();
  }
};

static_assert(EmbeddingLoss<SquaredError> && EmbeddingLoss<HardestNegative<>>);

}  // namespace vtx
