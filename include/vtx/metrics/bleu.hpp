#pragma once

#include <array>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/metrics/caption_metric.hpp>

namespace vtx {

inline constexpr int max_ngram_order = 4;

/// The hypothesis's length, the nearest reference length, then each order's clipped matches and total.
std::vector<double> bleu_statistics(std::span<const WordId> hypothesis,
                                    std::span<const SplitCaption> references, int order);
double bleu_score(std::span<const double> sums);

/// BLEU (Papineni et al. 2002) as pycocoevalcap computes it, with two epsilons as the only smoothing.
template <int Order>
  requires(Order >= 1 && Order <= max_ngram_order)
class Bleu {
 public:
  static constexpr std::string_view key = std::array{"bleu1", "bleu2", "bleu3", "bleu4"}[Order - 1];

  Bleu(CaptionReferences references, const CaptionMetricOptions&) : references_(std::move(references)) {}

  std::vector<double> statistics(std::size_t item, const SplitCaption& hypothesis) const {
    return bleu_statistics(hypothesis.words, references_[item], Order);
  }
  static double score(std::span<const double> sums) { return bleu_score(sums); }

 private:
  CaptionReferences references_;
};
static_assert(CaptionMetric<Bleu<4>>);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/metrics/impl/bleu.ipp>
#endif
