#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <string_view>
#include <utility>

#include <xtensor/containers/xtensor.hpp>

#include <vtx/core/config.hpp>

namespace vtx {

/// [texts, videos], higher meaning closer.
using ScoreMatrix = xt::xtensor<float, 2>;

/// What a rescoring may read besides the scores.
struct RescoringInputs {
  double logit_scale = 1;  ///< by which the model's loss multiplies its scores
  std::int64_t bank_size = 0;
  /// The scores of the training captions from `first` up to `last` against the same videos.
  std::function<ScoreMatrix(std::int64_t first, std::int64_t last)> bank = {};
};

enum class Direction { text_to_video, video_to_text };

/// Changes scores before they are ranked, to counter hubs: candidates that are close to every query.
/// `rescore` keeps the matrix's shape in both directions. It is `transductive` if a query's result depends on
/// the other queries, which a live search does not have; its `name` must then say so. Stateless.
template <class T>
concept Rescoring = requires(ScoreMatrix scores, Direction direction, const RescoringInputs& inputs) {
  { T::name } -> std::convertible_to<std::string_view>;
  { T::transductive } -> std::convertible_to<bool>;
  { T::rescore(std::move(scores), direction, inputs) } -> std::same_as<ScoreMatrix>;
};

struct NoRescoring {
  static constexpr std::string_view name = "none";
  static constexpr bool transductive = false;
  static ScoreMatrix rescore(ScoreMatrix scores, Direction /*direction*/, const RescoringInputs& /*inputs*/) {
    return scores;
  }
};

/// S ⊙ softmax(S) on logits S, normalised over the queries of each candidate (Cheng et al. 2021).
struct DualSoftmax {
  static constexpr std::string_view name = "dual softmax (transductive)";
  static constexpr bool transductive = true;
  static ScoreMatrix rescore(ScoreMatrix scores, Direction direction, const RescoringInputs& inputs);
};

/// A query whose best video is also some bank caption's best gets βSⱼ − log Σ_b exp(βB_bj), the logarithm of
/// the inverted softmax; other queries keep their scores. The bank's scores B are read a few at a time.
ScoreMatrix normalise_by_query_bank(ScoreMatrix scores, double beta, const RescoringInputs& inputs);

/// QB-Norm with the dynamic inverted softmax (Bogolin et al. 2022). The bank holds captions, so video queries
/// are left as they are.
template <double Beta = 20.0>
struct QbNorm {
  static constexpr std::string_view name = "QB-Norm";
  static constexpr bool transductive = false;
  static ScoreMatrix rescore(ScoreMatrix scores, Direction direction, const RescoringInputs& inputs) {
    if (direction == Direction::video_to_text) return scores;
    return normalise_by_query_bank(std::move(scores), Beta, inputs);
  }
};

static_assert(Rescoring<NoRescoring> && Rescoring<DualSoftmax> && Rescoring<QbNorm<>>);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/metrics/impl/rescoring.ipp>
#endif
