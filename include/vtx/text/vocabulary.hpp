#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/text/words.hpp>

namespace vtx {

/// The words that a captioner reads and writes: the metrics' words, without their tokens for brackets.
Words caption_words(std::string_view caption);

/// The words that occur at least `min_count` times, the most frequent first and ties in alphabetical order.
Words words_by_frequency(std::span<const std::string> captions, int min_count = 1);

/// Numbers whole words. Ids 0 and 1 are the end of a caption and the unknown word.
class Vocabulary {
 public:
  static constexpr std::int64_t end = 0, unknown = 1, first_word = 2;

  /// Throws if there is no word, or one is repeated.
  explicit Vocabulary(Words words);

  std::int64_t size() const { return first_word + std::ssize(words_); }
  /// From id `first_word` on.
  const Words& words() const { return words_; }

  /// The ids of the caption's first `max_words` words, and then `end`.
  std::vector<std::int64_t> encode(std::string_view caption, int max_words) const;
  /// The words before the first `end`. An unknown one is left out.
  std::string decode(std::span<const std::int64_t> ids) const;

 private:
  Words words_;
  std::map<std::string, std::int64_t> ids_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/text/impl/vocabulary.ipp>
#endif
