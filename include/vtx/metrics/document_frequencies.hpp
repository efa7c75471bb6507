#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/io/files.hpp>
#include <vtx/metrics/caption_metric.hpp>

namespace vtx {

/// Each item's reference captions, as ids.
using ReferenceIds = std::vector<std::vector<WordIds>>;
ReferenceIds reference_ids(const CaptionReferences& references);

/// A distinct n-gram of a caption.
struct Ngram {
  std::uint64_t key;  ///< a hash of its ids
  int order, count;
};

/// The n-grams of 1 to 4 words.
std::vector<Ngram> count_ngrams(std::span<const WordId> words);

/// For each n-gram, the number of items whose references contain it. Immutable; copies share the table.
class DocumentFrequencies {
 public:
  explicit DocumentFrequencies(const ReferenceIds& references);

  /// `vocabulary` names what the ids mean, such as a fingerprint of a tokeniser; loading under another fails.
  void save(const Path& path, std::string_view vocabulary) const;
  static DocumentFrequencies load(const Path& path, std::string_view vocabulary);

  std::size_t items() const;
  /// ln(items) - ln(max(1, frequency)).
  double idf(std::uint64_t ngram_key) const;

 private:
  struct Table;
  explicit DocumentFrequencies(std::shared_ptr<const Table> table) : table_(std::move(table)) {}

  std::shared_ptr<const Table> table_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/metrics/impl/document_frequencies.ipp>
#endif
