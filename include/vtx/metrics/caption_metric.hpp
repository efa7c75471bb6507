#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/core/error.hpp>
#include <vtx/io/files.hpp>
#include <vtx/text/words.hpp>

namespace vtx {

/// A word as the metrics compare it: a model's token id, or `word_id` of its spelling.
using WordId = std::int64_t;
using WordIds = std::vector<WordId>;

/// A 64-bit hash, so that scoring needs no vocabulary.
WordId word_id(std::string_view word);

/// Alignment takes time in the product of two lengths, so longer captions are refused.
inline constexpr std::size_t max_scored_words = 1000;

struct SplitCaption {
  SplitCaption() = default;
  /// `id` names the item if the caption is too long.
  SplitCaption(std::string caption, WordSplitter splitter, std::string_view id);

  std::string text;    ///< as given
  std::string joined;  ///< the tokens, with a space between them
  /// These differ only where a PTB token holds a no-break space, as in `1 1/2`. pycocoevalcap counts that as
  /// one word in ROUGE-L and as two elsewhere.
  WordIds tokens, words;
};

/// The reference captions of each item (a clip), split once. Copies share them.
class CaptionReferences {
 public:
  /// Throws if there are no items, or one has no reference or a blank one. Errors name items by `ids`.
  explicit CaptionReferences(const std::vector<std::vector<std::string>>& captions,
                             WordSplitter splitter = ptb_splitter, std::vector<std::string> ids = {});

  std::size_t size() const { return items_->size(); }
  std::span<const SplitCaption> operator[](std::size_t item) const { return (*items_)[item]; }
  WordSplitter splitter() const { return splitter_; }
  std::string id(std::size_t item) const;

  /// Splits one hypothesis for each item as the references were split.
  std::vector<SplitCaption> split(std::span<const std::string> hypotheses) const;

 private:
  std::shared_ptr<const std::vector<std::vector<SplitCaption>>> items_;
  std::shared_ptr<const std::vector<std::string>> ids_;
  WordSplitter splitter_;
};

struct CaptionMetricOptions {
  Path meteor_data = {};        ///< METEOR 1.5's folder; by default, the one that ./run fetched
  Path stem_overrides = {};     ///< for `meteor_id`: lines of a word and its stem
  Path cider_frequencies = {};  ///< saved DocumentFrequencies, used instead of the references' own
};

/// What a metric's constructor throws when it lacks something that it needs. The other metrics go on.
class MetricUnavailable : public Error {
 public:
  using Error::Error;
};

/// A metric prepares the references once, then scores any number of hypotheses against them.
///
/// `statistics(item, hypothesis)` returns a fixed number of values that add up over items, and is
/// thread-safe. `score` turns such a sum into the score, so one function serves an item, a corpus and a
/// bootstrap sample. An optional `describe()` returns JSON that says which data the metric used.
template <class Metric>
concept CaptionMetric =
    std::constructible_from<Metric, const CaptionReferences&, const CaptionMetricOptions&> &&
    requires(const Metric metric, std::size_t item, SplitCaption hypothesis, std::span<const double> sums) {
      { Metric::key } -> std::convertible_to<std::string_view>;
      { metric.statistics(item, hypothesis) } -> std::same_as<std::vector<double>>;
      { Metric::score(sums) } -> std::same_as<double>;
    };

/// The `score` of metrics whose statistics are a numerator and a denominator, such as {item score, 1}.
inline double ratio_of_sums(std::span<const double> sums) { return sums[0] / sums[1]; }

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/metrics/impl/caption_metric.ipp>
#endif
