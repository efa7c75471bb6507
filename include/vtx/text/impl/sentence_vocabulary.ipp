#include <algorithm>
#include <iterator>
#include <limits>
#include <set>

#include <vtx/core/error.hpp>
#include <vtx/text/keywords.hpp>
#include <vtx/text/sentence_vocabulary.hpp>
#include <vtx/text/vocabulary.hpp>

namespace vtx {

VTX_INLINE SentenceVocabulary sentence_vocabulary(std::span<const std::string> captions,
                                                  std::string_view language, int min_count) {
  const Words content = frequent_keywords(captions, language, std::numeric_limits<int>::max());
  if (content.empty()) throw Error("the training captions hold no content word");
  const std::set<std::string_view> is_content(content.begin(), content.end());
  Words words = words_by_frequency(captions, min_count);
  const auto function_words =
      std::ranges::stable_partition(words, [&](std::string_view word) { return is_content.contains(word); });
  const auto frequent = std::ssize(words), frequent_content = frequent - std::ssize(function_words);
  if (frequent_content == 0) return sentence_vocabulary(captions, language, 1);
  words.insert(words.end(), content.begin() + frequent_content, content.end());
  return {std::move(words), frequent_content, frequent};
}

}  // namespace vtx
