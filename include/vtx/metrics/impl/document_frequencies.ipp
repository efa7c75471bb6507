#include <algorithm>
#include <cmath>
#include <utility>

#include <boost/unordered/unordered_flat_map.hpp>

#include <vtx/core/json.hpp>
#include <vtx/core/random.hpp>
#include <vtx/metrics/bleu.hpp>
#include <vtx/metrics/document_frequencies.hpp>

namespace vtx {
namespace detail {

/// Calls `visit(key, order)` for every occurrence of an n-gram.
template <class Visit>
void for_each_ngram(std::span<const WordId> words, Visit visit) {
  for (std::size_t start = 0; start < words.size(); ++start) {
    std::uint64_t key = 0;
    for (int order = 1; order <= max_ngram_order && start + order <= words.size(); ++order) {
      key = Random{key ^ static_cast<std::uint64_t>(words[start + order - 1])}.next();
      visit(key, order);
    }
  }
}

struct SavedFrequencies {
  static constexpr std::string_view current_format = "vtx document frequencies 1";

  std::string format, vocabulary;
  std::size_t items = 0;
  std::vector<std::pair<std::uint64_t, std::uint32_t>> ngrams;
};

}  // namespace detail

struct DocumentFrequencies::Table {
  struct Entry {
    std::uint32_t frequency = 0;
    std::uint32_t counted_items = 0;  ///< so that an item counts once
  };

  explicit Table(std::size_t items) : idf_by_frequency(items + 1) {
    for (std::size_t frequency = 0; frequency <= items; ++frequency) {
      idf_by_frequency[frequency] = std::log(items) - std::log(std::max<std::size_t>(frequency, 1));
    }
  }

  boost::unordered_flat_map<std::uint64_t, Entry> ngrams;
  std::vector<double> idf_by_frequency;
};

VTX_INLINE ReferenceIds reference_ids(const CaptionReferences& references) {
  ReferenceIds ids(references.size());
  for (std::size_t item = 0; item < ids.size(); ++item) {
    for (const SplitCaption& reference : references[item]) ids[item].push_back(reference.words);
  }
  return ids;
}

VTX_INLINE std::vector<Ngram> count_ngrams(std::span<const WordId> words) {
  std::vector<Ngram> ngrams;
  ngrams.reserve(max_ngram_order * words.size());
  detail::for_each_ngram(words, [&](std::uint64_t key, int order) {
    const auto seen = std::ranges::find(ngrams, key, &Ngram::key);
    if (seen == ngrams.end()) {
      ngrams.push_back({key, order, 1});
    } else {
      ++seen->count;
    }
  });
  return ngrams;
}

VTX_INLINE DocumentFrequencies::DocumentFrequencies(const ReferenceIds& references) {
  if (references.empty()) throw Error("document frequencies need at least one item");
  auto table = std::make_shared<Table>(references.size());
  std::uint32_t items = 0;
  for (const std::vector<WordIds>& captions : references) {
    ++items;
    for (const WordIds& caption : captions) {
      detail::for_each_ngram(caption, [&](std::uint64_t key, int) {
        Table::Entry& entry = table->ngrams[key];
        if (std::exchange(entry.counted_items, items) != items) ++entry.frequency;
      });
    }
  }
  table_ = std::move(table);
}

VTX_INLINE void DocumentFrequencies::save(const Path& path, std::string_view vocabulary) const {
  detail::SavedFrequencies saved{std::string(detail::SavedFrequencies::current_format),
                                 std::string(vocabulary), items()};
  // An n-gram of one item weighs as much as an unseen one, and most are such.
  for (const auto& [key, entry] : table_->ngrams) {
    if (entry.frequency > 1) saved.ngrams.emplace_back(key, entry.frequency);
  }
  std::ranges::sort(saved.ngrams);
  write_atomically(path, boost::json::serialize(to_json(saved)));
}

VTX_INLINE DocumentFrequencies DocumentFrequencies::load(const Path& path, std::string_view vocabulary) {
  constexpr std::size_t max_items = 100'000'000;
  const auto saved = from_json<detail::SavedFrequencies>(read_json(path), path.string());
  const auto is_possible = [&](const auto& ngram) { return ngram.second <= saved.items; };
  if (saved.format != detail::SavedFrequencies::current_format || saved.items == 0 ||
      saved.items > max_items || !std::ranges::all_of(saved.ngrams, is_possible)) {
    throw Error("{} does not hold document frequencies of this version; save them again", path.string());
  }
  if (saved.vocabulary != vocabulary) {
    throw Error(R"({} was counted for the vocabulary "{}", not "{}"; count the frequencies again)",
                path.string(), saved.vocabulary, vocabulary);
  }
  auto table = std::make_shared<Table>(saved.items);
  for (const auto& [key, frequency] : saved.ngrams) table->ngrams[key].frequency = frequency;
  return DocumentFrequencies(std::move(table));
}

VTX_INLINE std::size_t DocumentFrequencies::items() const { return table_->idf_by_frequency.size() - 1; }

VTX_INLINE double DocumentFrequencies::idf(std::uint64_t ngram_key) const {
  const auto found = table_->ngrams.find(ngram_key);
  return table_->idf_by_frequency[found == table_->ngrams.end() ? 0 : found->second.frequency];
}

}  // namespace vtx
