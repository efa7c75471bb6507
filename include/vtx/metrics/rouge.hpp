#pragma once

#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/metrics/caption_metric.hpp>

namespace vtx {

/// ROUGE-L (Lin 2004) as pycocoevalcap computes it: precision and recall are each the best over references.
class RougeL {
 public:
  static constexpr std::string_view key = "rouge_l";

  RougeL(CaptionReferences references, const CaptionMetricOptions&) : references_(std::move(references)) {}

  std::vector<double> statistics(std::size_t item, const SplitCaption& hypothesis) const;
  static double score(std::span<const double> sums) { return ratio_of_sums(sums); }

 private:
  CaptionReferences references_;
};
static_assert(CaptionMetric<RougeL>);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/metrics/impl/rouge.ipp>
#endif
