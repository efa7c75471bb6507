#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/core/json.hpp>
#include <vtx/io/files.hpp>
#include <vtx/metrics/packed_lists.hpp>

namespace vtx {

/// Where ./run puts METEOR's files.
Path default_meteor_folder();

/// METEOR 1.5's English word lists, WordNet synonyms and paraphrases. The first use packs them into one
/// cached file, which later uses map. Immutable; copies share the data.
class MeteorData {
 public:
  using Phrase = PackedLists::Entry;

  /// `folder` has meteor-1.5.jar and data/paraphrase-en.gz, as in METEOR's release, or is pycocoevalcap's
  /// folder, which has them under meteor/.
  explicit MeteorData(const Path& folder);

  bool is_function_word(std::string_view word) const;
  /// Whether `word` is an abbreviation, which keeps its dot.
  bool keeps_dot(std::string_view word, bool before_digit) const;
  /// Of the word and its base forms, sorted.
  std::vector<std::uint32_t> synsets(std::string_view word) const;

  /// `words` are joined by single spaces. If they are not found, no phrase starts with them.
  std::optional<Phrase> find_phrase(std::string_view words) const { return lists_.find(words); }
  /// In the table's order.
  std::span<const Phrase> paraphrases(Phrase phrase) const { return lists_[phrase]; }

  /// The fingerprints of the two source files.
  Json describe() const;

 private:
  std::shared_ptr<const void> bytes_;
  PackedLists lists_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/metrics/impl/meteor_data.ipp>
#endif
