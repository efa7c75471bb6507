#pragma once

#include <concepts>

#include <vtx/kernels/ragged.hpp>
#include <vtx/samplers/annotation_schedule.hpp>

namespace vtx {

struct ProfessionalOptions {
  double gamma = 0.8;      ///< the share of a caption's weight that comes from its loss
  double mean_length = 8;  ///< in tokens, the end included
  /// The reference lets gradients flow through the weights, which can push a hard caption's loss up.
  bool detach = false;
};

/// Professional learning (Chen et al. 2020) favours a clip's easy captions of ordinary length:
///
///     w = γ·softmax(−ℓ) + (1 − γ)·softmax(−|L − L̄|),    loss = mean over clips of Σ w·ℓ
///
/// `losses` has a sequence for each clip, of its captions' mean token losses ℓ; `lengths` has their L,
/// fp32 [captions]. With one caption a clip it is the plain mean.
at::Tensor professional_loss(const Ragged& losses, const at::Tensor& lengths,
                             const ProfessionalOptions& options);

/// A captioning objective: which captions an epoch draws, and a scalar from their losses, as above.
template <class T>
concept CaptionLoss = AnnotationSchedule<typename T::Annotations> &&
                      requires(const Ragged& losses, const at::Tensor& lengths, ProfessionalOptions options) {
                        { T::loss(losses, lengths, options) } -> std::same_as<at::Tensor>;
                      };

template <class ScheduleType = AllCaptions>
struct CrossEntropy {
  static_assert(AnnotationSchedule<ScheduleType>,
                "CrossEntropy takes an annotation schedule: AllCaptions, Fixed<k> or Exponential");
  using Annotations = ScheduleType;
  static constexpr auto loss = professional_loss;
};
static_assert(CaptionLoss<CrossEntropy<Fixed<4>>>);

/// The mean over all of a batch's tokens, so that a long caption counts for more than a short one.
struct TokenCrossEntropy {
  using Annotations = AllCaptions;
  static constexpr bool weighs_tokens = true;

  static at::Tensor loss(const Ragged& losses, const at::Tensor& lengths,
                         const ProfessionalOptions& /*options*/) {
    return losses.rows.mul(lengths).sum().div(lengths.sum());
  }
};

static_assert(CaptionLoss<TokenCrossEntropy>);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/losses/impl/cross_entropy.ipp>
#endif
