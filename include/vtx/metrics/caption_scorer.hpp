#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/core/json.hpp>
#include <vtx/metrics/caption_metric.hpp>

namespace vtx {

/// One metric's statistics for every item: all that scores and significance tests need.
struct ItemStatistics {
  std::string key;
  std::vector<std::vector<double>> items;
  double (*score)(std::span<const double> sums) = ratio_of_sums;

  /// For a metric that is the mean of its items' scores.
  static ItemStatistics mean_of(std::string key, std::span<const double> scores);

  double item_score(std::size_t item) const { return score(items[item]); }
  double corpus_score() const;
  /// The corpus score of the listed items, which may repeat.
  double sample_score(std::span<const std::size_t> sample) const;
};

/// Each key's corpus score.
JsonObject corpus_scores(std::span<const ItemStatistics> metrics);

/// Metrics chosen at run time, over references that are prepared once.
class CaptionScorer {
 public:
  explicit CaptionScorer(CaptionReferences references, CaptionMetricOptions options = {})
      : references_(std::move(references)), options_(std::move(options)) {}

  /// A metric that is unavailable is reported on stderr and listed by `unavailable()`.
  template <CaptionMetric Metric>
  CaptionScorer& add() {
    try {
      const auto metric = std::make_shared<const Metric>(references_, options_);
      if constexpr (requires { metric->describe(); }) details_[Metric::key] = metric->describe();
      metrics_.push_back({std::string(Metric::key), std::bind_front(&Metric::statistics, metric),
                          &Metric::score, [](CaptionScorer& other) { other.add<Metric>(); }});
    } catch (const MetricUnavailable& reason) {
      mark_unavailable(Metric::key, reason.what());
    }
    return *this;
  }

  /// Corpus scores on pycocoevalcap's scale, for one hypothesis an item. An unavailable metric is null.
  JsonObject operator()(std::span<const std::string> hypotheses) const;
  std::vector<ItemStatistics> statistics(std::span<const std::string> hypotheses) const;

  /// The available metrics again, over other references.
  CaptionScorer with_references(CaptionReferences references) const;

  const CaptionReferences& references() const { return references_; }
  /// By key: why the metric is unavailable.
  const JsonObject& unavailable() const { return unavailable_; }
  /// By key: the data that the metric used.
  const JsonObject& details() const { return details_; }

 private:
  struct Entry {
    std::string key;
    std::function<std::vector<double>(std::size_t, const SplitCaption&)> statistics;
    double (*score)(std::span<const double>);
    void (*add_to)(CaptionScorer&);
  };
  void mark_unavailable(std::string_view key, std::string_view reason);

  CaptionReferences references_;
  CaptionMetricOptions options_;
  std::vector<Entry> metrics_;
  JsonObject unavailable_, details_;
};

/// Metrics chosen at compile time.
///
///     const CaptionMetricSet<Bleu<4>, RougeL, CiderD> score(CaptionReferences{captions_of_each_clip});
///     const JsonObject scores = score(hypotheses);  // every epoch
template <CaptionMetric... Metrics>
class CaptionMetricSet : public CaptionScorer {
 public:
  explicit CaptionMetricSet(CaptionReferences references, CaptionMetricOptions options = {})
      : CaptionScorer(std::move(references), std::move(options)) {
    (add<Metrics>(), ...);
  }
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/metrics/impl/caption_scorer.ipp>
#endif
