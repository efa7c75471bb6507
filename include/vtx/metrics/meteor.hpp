#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/core/json.hpp>
#include <vtx/metrics/caption_metric.hpp>
#include <vtx/metrics/meteor_aligner.hpp>
#include <vtx/metrics/meteor_data.hpp>

namespace vtx {

/// Denkowski and Lavie (2014). The defaults are their language-independent setting.
struct MeteorParameters {
  double alpha = 0.75;  ///< recall's share in the harmonic mean
  double beta = 1.4;    ///< the exponent of the penalty for fragments
  double gamma = 0.7;   ///< the largest penalty
  double delta = 0.5;   ///< a content word's weight; a function word has the rest
  std::array<double, 4> matcher_weights{1, 0.5, 0.5, 0.5};
  InexactGain inexact_gain = InexactGain::half;

  double score(std::span<const double> sums) const;
};

struct MeteorLanguage {
  /// Empty for no stem matcher.
  std::function<std::string(std::string_view)> stem = {};
  /// Brings the normaliser, function words, synonyms and paraphrases.
  std::optional<MeteorData> data = {};
  Json description = JsonObject();
};

/// What the METEOR variants share. It ignores case.
class MeteorScorer {
 public:
  MeteorScorer(const CaptionReferences& references, MeteorLanguage language,
               const MeteorParameters& parameters);

  /// Against the item's best reference.
  std::vector<double> statistics(std::size_t item, const SplitCaption& hypothesis) const;
  Json describe() const { return language_.description; }

 private:
  struct Side;
  class Matcher;

  MeteorLanguage language_;
  MeteorParameters parameters_;
  std::shared_ptr<const std::vector<Side>> items_;
};

/// METEOR 1.5 as pycocoevalcap runs it, whatever the captions' language. Unavailable without its data.
struct MeteorEn : MeteorScorer {
  static constexpr std::string_view key = "meteor_en";
  static constexpr MeteorParameters parameters{
      0.85, 0.2, 0.6, 0.75, {1, 0.6, 0.8, 0.6}, InexactGain::rounded_down};

  MeteorEn(const CaptionReferences& references, const CaptionMetricOptions& options);
  static double score(std::span<const double> sums) { return parameters.score(sums); }
};
static_assert(CaptionMetric<MeteorEn>);

/// Exact and stem matches of Indonesian words; `berlari-lari` has the stem `lari`. The setting is this
/// project's and is not tuned on human judgements, so do not compare it with `meteor_en`.
struct MeteorId : MeteorScorer {
  static constexpr std::string_view key = "meteor_id";

  MeteorId(const CaptionReferences& references, const CaptionMetricOptions& options);
  static double score(std::span<const double> sums) { return MeteorParameters{}.score(sums); }
};
static_assert(CaptionMetric<MeteorId>);

/// Exact matches only, for any language: METEOR's `-l other -lower`.
struct MeteorIndependent : MeteorScorer {
  static constexpr std::string_view key = "meteor_independent";

  MeteorIndependent(const CaptionReferences& references, const CaptionMetricOptions&)
      : MeteorScorer(references, {}, {}) {}
  static double score(std::span<const double> sums) { return MeteorParameters{}.score(sums); }
};
static_assert(CaptionMetric<MeteorIndependent>);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/metrics/impl/meteor.ipp>
#endif
