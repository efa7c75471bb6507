#include <algorithm>
#include <functional>
#include <utility>

#include <vtx/core/error.hpp>
#include <vtx/text/vocabulary.hpp>

namespace vtx {

VTX_INLINE Words caption_words(std::string_view caption) {
  Words words = ptb_words(caption);
  std::erase_if(words, [](std::string_view word) { return word.starts_with('-') && word.ends_with("b-"); });
  return words;
}

VTX_INLINE Words words_by_frequency(std::span<const std::string> captions, int min_count) {
  std::map<std::string, std::int64_t> counts;
  for (const std::string& caption : captions) {
    for (const std::string& word : caption_words(caption)) ++counts[word];
  }
  std::vector<std::pair<std::string, std::int64_t>> ranked(counts.begin(), counts.end());
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.second; });
  Words words;
  for (auto& [word, count] : ranked) {
    if (count >= min_count) words.push_back(std::move(word));
  }
  return words;
}

VTX_INLINE Vocabulary::Vocabulary(Words words) : words_(std::move(words)) {
  if (words_.empty()) throw Error("the vocabulary is empty: no word of the captions is frequent enough");
  for (const std::string& word : words_) {
    if (!ids_.emplace(word, first_word + std::ssize(ids_)).second) {
      throw Error("the vocabulary has '{}' twice", word);
    }
  }
}

VTX_INLINE std::vector<std::int64_t> Vocabulary::encode(std::string_view caption, int max_words) const {
  std::vector<std::int64_t> ids;
  for (const std::string& word : caption_words(caption)) {
    if (std::ssize(ids) == max_words) break;
    const auto found = ids_.find(word);
    ids.push_back(found == ids_.end() ? unknown : found->second);
  }
  ids.push_back(end);
  return ids;
}

VTX_INLINE std::string Vocabulary::decode(std::span<const std::int64_t> ids) const {
  std::string text;
  for (const std::int64_t id : ids) {
    if (id == end) break;
    if (id != unknown) text += (text.empty() ? "" : " ") + words_.at(id - first_word);
  }
  return text;
}

}  // namespace vtx
