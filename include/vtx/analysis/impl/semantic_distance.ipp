#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <set>
#include <utility>

#include <vtx/analysis/semantic_distance.hpp>
#include <vtx/core/parallel.hpp>
#include <vtx/core/random.hpp>
#include <vtx/text/words.hpp>

namespace vtx {
namespace detail {

struct MeasuredItem {
  std::optional<ItemDistances> distances;
  std::size_t words = 0, unknown_words = 0, empty_sentences = 0;
};

/// Of length 1, or empty if the sentence has no direction.
VTX_INLINE std::vector<double> unit_sentence_vector(std::string_view text, const WordVectors& vectors,
                                                    WordPooler pooler, MeasuredItem& counts) {
  std::vector<std::span<const float>> known;
  for (const std::string& word : ptb_words(text)) known.push_back(vectors.find(word));
  counts.words += known.size();
  counts.unknown_words += std::erase_if(known, std::ranges::empty);
  std::vector<double> pooled = known.empty() ? std::vector<double>() : pooler.pool(known);
  const double norm = std::sqrt(std::transform_reduce(pooled.begin(), pooled.end(), pooled.begin(), 0.0));
  if (norm == 0) {
    ++counts.empty_sentences;
    return {};
  }
  for (double& value : pooled) value /= norm;
  return pooled;
}

VTX_INLINE DistanceRange distance_range(std::span<const double> distances) {
  const auto [least, greatest] = std::ranges::minmax(distances);
  return {least, std::reduce(distances.begin(), distances.end()) / static_cast<double>(distances.size()),
          greatest};
}

VTX_INLINE MeasuredItem measure_described_item(const DescribedItem& item, const WordVectors& vectors,
                                               WordPooler pooler) {
  const auto distance = [](const std::vector<double>& a, const std::vector<double>& b) {
    return std::max(0.0, 1 - std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0));
  };
  MeasuredItem measured;
  const std::vector<double> direct = unit_sentence_vector(item.direct, vectors, pooler, measured);
  std::vector<std::vector<double>> translations;
  std::vector<std::size_t> indices;
  std::vector<double> among, from_direct;
  for (std::size_t index = 0; index < item.translations.size(); ++index) {
    std::vector<double> sentence = unit_sentence_vector(item.translations[index], vectors, pooler, measured);
    if (sentence.empty() || direct.empty()) continue;
    for (const auto& other : translations) among.push_back(distance(sentence, other));
    from_direct.push_back(distance(sentence, direct));
    translations.push_back(std::move(sentence));
    indices.push_back(index);
  }
  if (among.empty()) return measured;
  const auto [nearest, furthest] = std::ranges::minmax_element(from_direct);
  measured.distances = {.translations = translations.size(),
                        .among = distance_range(among),
                        .direct = distance_range(from_direct),
                        .nearest = indices[nearest - from_direct.begin()],
                        .furthest = indices[furthest - from_direct.begin()]};
  return measured;
}

VTX_INLINE void average_item_distances(std::span<const ItemDistances> items, DistanceSummary& summary) {
  const double weight = 1 / static_cast<double>(items.size());
  for (const ItemDistances& item : items) {
    // Repeated captions tie with the threshold, and rounding must not decide those.
    const auto outside = [&](double distance) { return distance > item.among.max + 1e-9 ? 100 * weight : 0; };
    summary.among_min += weight * item.among.min;
    summary.among_mean += weight * item.among.mean;
    summary.among_max += weight * item.among.max;
    summary.direct_min += weight * item.direct.min;
    summary.direct_mean += weight * item.direct.mean;
    summary.direct_max += weight * item.direct.max;
    summary.outside_by_min += outside(item.direct.min);
    summary.outside_by_mean += outside(item.direct.mean);
    summary.outside_by_max += outside(item.direct.max);
    summary.outside_by_chance += 200 * weight / static_cast<double>(item.translations + 1);
  }
}

}  // namespace detail

VTX_INLINE std::vector<DescribedItem> pair_with_direct(std::span<const Caption> translations,
                                                       std::span<const Caption> direct) {
  const auto written = group_by_id(direct);
  std::vector<DescribedItem> items;
  for (auto& [id, texts] : group_by_id(translations)) {
    if (written.contains(id)) items.push_back({id, written.at(id).front(), std::move(texts)});
  }
  return items;
}

VTX_INLINE std::vector<DescribedItem> hold_out_one(std::span<const Caption> translations,
                                                   std::uint64_t seed) {
  std::vector<DescribedItem> items;
  for (auto& [id, texts] : group_by_id(translations)) {
    const auto held = texts.begin() + static_cast<std::ptrdiff_t>(Random{seed}.fork(id).below(texts.size()));
    std::string direct = std::move(*held);
    texts.erase(held);
    items.push_back({id, std::move(direct), std::move(texts)});
  }
  return items;
}

VTX_INLINE std::vector<std::string> described_words(std::span<const DescribedItem> items) {
  std::set<std::string> words;
  const auto add = [&](const std::string& text) {
    for (std::string& word : ptb_words(text)) words.insert(std::move(word));
  };
  for (const DescribedItem& item : items) {
    add(item.direct);
    std::ranges::for_each(item.translations, add);
  }
  return {words.begin(), words.end()};
}

VTX_INLINE SemanticDistances semantic_distances(std::span<const DescribedItem> items,
                                                const WordVectors& vectors, WordPooler pooler) {
  std::vector<detail::MeasuredItem> measured(items.size());
  parallel_for(items.size(), [&](std::size_t at) {
    measured[at] = detail::measure_described_item(items[at], vectors, pooler);
  });

  SemanticDistances result;
  std::size_t words = 0, unknown_words = 0;
  for (std::size_t at = 0; at < items.size(); ++at) {
    words += measured[at].words;
    unknown_words += measured[at].unknown_words;
    result.summary.empty_sentences += measured[at].empty_sentences;
    if (measured[at].distances) result.items.emplace_back(*measured[at].distances).item = at;
  }
  if (result.items.empty()) {
    throw Error(
        "none of the {} items has a direct caption and two translations with a known word; {} of {} words "
        "have no vector",
        items.size(), unknown_words, words);
  }
  result.summary.items = result.items.size();
  result.summary.items_left_out = items.size() - result.items.size();
  result.summary.unknown_words_percent =
      100 * static_cast<double>(unknown_words) / static_cast<double>(words);
  detail::average_item_distances(result.items, result.summary);
  return result;
}

}  // namespace vtx
