#include <algorithm>
#include <numeric>

#include <vtx/core/parallel.hpp>
#include <vtx/core/progress.hpp>
#include <vtx/metrics/caption_scorer.hpp>

namespace vtx {

VTX_INLINE ItemStatistics ItemStatistics::mean_of(std::string key, std::span<const double> scores) {
  ItemStatistics result{.key = std::move(key)};
  for (const double value : scores) result.items.push_back({value, 1});
  return result;
}

VTX_INLINE double ItemStatistics::corpus_score() const {
  std::vector<std::size_t> all(items.size());
  std::ranges::iota(all, 0);
  return sample_score(all);
}

VTX_INLINE double ItemStatistics::sample_score(std::span<const std::size_t> sample) const {
  if (sample.empty()) throw Error("{} needs at least one item", key);
  std::vector<double> sums(items.front().size());
  for (const std::size_t item : sample) std::ranges::transform(sums, items[item], sums.begin(), std::plus());
  return score(sums);
}

VTX_INLINE JsonObject corpus_scores(std::span<const ItemStatistics> metrics) {
  JsonObject scores;
  for (const ItemStatistics& metric : metrics) scores[metric.key] = metric.corpus_score();
  return scores;
}

VTX_INLINE JsonObject CaptionScorer::operator()(std::span<const std::string> hypotheses) const {
  JsonObject scores = corpus_scores(statistics(hypotheses));
  for (const auto& missing : unavailable_) scores[missing.key()] = nullptr;
  return scores;
}

VTX_INLINE std::vector<ItemStatistics> CaptionScorer::statistics(
    std::span<const std::string> hypotheses) const {
  const std::vector<SplitCaption> captions = references_.split(hypotheses);
  std::vector<ItemStatistics> result;
  result.reserve(metrics_.size());
  for (const Entry& metric : metrics_) {
    result.push_back({metric.key, std::vector<std::vector<double>>(captions.size()), metric.score});
  }
  parallel_for(captions.size(), [&](std::size_t item) {
    for (std::size_t metric = 0; metric < metrics_.size(); ++metric) {
      result[metric].items[item] = metrics_[metric].statistics(item, captions[item]);
    }
  });
  return result;
}

VTX_INLINE CaptionScorer CaptionScorer::with_references(CaptionReferences references) const {
  CaptionScorer other(std::move(references), options_);
  for (const Entry& metric : metrics_) metric.add_to(other);
  return other;
}

VTX_INLINE void CaptionScorer::mark_unavailable(std::string_view key, std::string_view reason) {
  note("{} is unavailable: {}", key, reason);
  unavailable_[key] = reason;
}

}  // namespace vtx
