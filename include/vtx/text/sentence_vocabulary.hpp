#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include <vtx/core/config.hpp>
#include <vtx/text/words.hpp>

namespace vtx {

/// A corpus's words, in three runs: frequent content words, frequent function words, and rare content words.
struct SentenceVocabulary {
  Words words;
  std::int64_t frequent_content = 0, frequent = 0;  ///< where the first two runs end
};

/// A word is frequent if it occurs `min_count` times; if no content word does, all are. Function words are
/// those that `frequent_keywords` leaves out. Throws if there are no others.
SentenceVocabulary sentence_vocabulary(std::span<const std::string> captions, std::string_view language,
                                       int min_count);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/text/impl/sentence_vocabulary.ipp>
#endif
