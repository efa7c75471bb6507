#pragma once

#include <span>
#include <string_view>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/metrics/caption_metric.hpp>

namespace vtx {

/// The words that TER compares: lower-cased and split at white space, punctuation and all.
WordIds ter_words(std::string_view text);

/// The shifts, insertions, deletions and substitutions that turn `hypothesis` into `reference`.
int ter_edits(std::span<const WordId> hypothesis, std::span<const WordId> reference);

/// Translation edit rate (Snover et al. 2006) as sacreBLEU computes it by default, but as a fraction: the
/// fewest edits to any reference over the mean reference length. Lower is better, and it may exceed 1. It
/// reads the captions as given, whatever the splitter.
class Ter {
 public:
  static constexpr std::string_view key = "ter";

  Ter(const CaptionReferences& references, const CaptionMetricOptions&);

  std::vector<double> statistics(std::size_t item, const SplitCaption& hypothesis) const;
  static double score(std::span<const double> sums) { return ratio_of_sums(sums); }

 private:
  std::vector<std::vector<WordIds>> references_;
};
static_assert(CaptionMetric<Ter>);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/metrics/impl/ter.ipp>
#endif
