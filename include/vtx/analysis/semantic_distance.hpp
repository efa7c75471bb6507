#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <vtx/analysis/word_pooling.hpp>
#include <vtx/core/config.hpp>
#include <vtx/data/captions.hpp>
#include <vtx/text/word_vectors.hpp>

namespace vtx {

/// A picture or clip with translated captions, and one written directly in their language.
struct DescribedItem {
  std::string id, direct;
  std::vector<std::string> translations;
};

/// The items that both files describe, each with the first of its direct captions.
std::vector<DescribedItem> pair_with_direct(std::span<const Caption> translations,
                                            std::span<const Caption> direct);

/// For a corpus without direct captions: one translation of each item, drawn by seed and id, stands in.
std::vector<DescribedItem> hold_out_one(std::span<const Caption> translations, std::uint64_t seed);

/// The distinct PTB words that `semantic_distances` will look up.
std::vector<std::string> described_words(std::span<const DescribedItem> items);

struct DistanceRange {
  double min = 0, mean = 0, max = 0;
};

/// Distances are 1 - cosine.
struct ItemDistances {
  std::size_t item = 0;                   ///< Its index among the items.
  std::size_t translations = 0;           ///< Those with a known word.
  DistanceRange among;                    ///< Over the pairs of translations.
  DistanceRange direct;                   ///< From the direct caption to each translation.
  std::size_t nearest = 0, furthest = 0;  ///< The translations at `direct.min` and `direct.max`.
};

struct DistanceSummary {
  std::size_t items = 0, items_left_out = 0, empty_sentences = 0;
  double unknown_words_percent = 0;
  double among_min = 0, among_mean = 0, among_max = 0;     ///< Means over the items.
  double direct_min = 0, direct_mean = 0, direct_max = 0;  ///< Likewise.
  /// Per cent of the items in which that direct distance exceeds the threshold, the item's `among.max`.
  double outside_by_min = 0, outside_by_mean = 0, outside_by_max = 0;
  /// What `outside_by_max` would be if the direct caption were just another translation: 2 / (K + 1).
  double outside_by_chance = 0;
};

struct SemanticDistances {
  std::vector<ItemDistances> items;
  DistanceSummary summary;
};

/// Unknown words are skipped, and a sentence of only those is left out. So is an item that then lacks its
/// direct caption or two translations.
SemanticDistances semantic_distances(std::span<const DescribedItem> items, const WordVectors& vectors,
                                     WordPooler pooler);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/analysis/impl/semantic_distance.ipp>
#endif
