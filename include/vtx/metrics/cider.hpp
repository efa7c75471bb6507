#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/core/json.hpp>
#include <vtx/metrics/caption_metric.hpp>
#include <vtx/metrics/document_frequencies.hpp>

namespace vtx {

/// CIDEr-D (Vedantam et al. 2015) of single captions given as ids, against indexed references. It is the
/// reward of self-critical training. Immutable and thread-safe; copies share the index.
///
///     const CiderReward reward(training_references, {.end_id = vocabulary.end()});
///     const double advantage = reward(clip, sampled) - reward(clip, greedy);
class CiderReward {
 public:
  struct Options {
    /// Appended to every reference, and a caption is cut after its first one. Without it, a caption that
    /// stops in mid-phrase loses nothing.
    std::optional<WordId> end_id = {};
    /// By default they are counted from the references, with `end_id`.
    std::optional<DocumentFrequencies> frequencies = {};
    /// An n-gram that n of an item's references have counts (n − discount)/n times. For references that only
    /// stand in for the true ones, of which a single one is weak evidence.
    double discount = 0;
  };

  CiderReward(ReferenceIds references, const Options& options);

  /// From 0 to 10. The caption has no start token; padding may follow its end token.
  /// `weights`, one for each of the item's references, replace their equal shares.
  double operator()(std::size_t item, std::span<const WordId> caption,
                    std::span<const double> weights = {}) const;

  const DocumentFrequencies& frequencies() const { return *options_.frequencies; }

 private:
  class Item;

  Options options_;
  std::shared_ptr<const std::vector<Item>> items_;
};

/// Those saved in `options.cider_frequencies`, or else the references' own.
DocumentFrequencies cider_frequencies(const CaptionReferences& references,
                                      const CaptionMetricOptions& options);

/// What pycocoevalcap calls CIDEr. Its weights come from the items being scored, so scores of batches or
/// subsets do not average to the score of the whole.
class CiderD {
 public:
  static constexpr std::string_view key = "cider_d";

  CiderD(const CaptionReferences& references, const CaptionMetricOptions& options);

  std::vector<double> statistics(std::size_t item, const SplitCaption& hypothesis) const {
    return {reward_(item, hypothesis.words), 1};
  }
  static double score(std::span<const double> sums) { return ratio_of_sums(sums); }
  Json describe() const;

 private:
  CiderReward reward_;
  Path frequency_file_;
};
static_assert(CaptionMetric<CiderD>);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/metrics/impl/cider.ipp>
#endif
