#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <vtx/core/config.hpp>

namespace vtx {

using Words = std::vector<std::string>;

/// Splits at white space and changes nothing else.
Words whitespace_words(std::string_view text);

/// pycocoevalcap's words: Penn Treebank tokens (as of Stanford CoreNLP 3.4.1) in lower case, without
/// punctuation. `Laki-laki's (dog).` gives `laki-laki`, `'s`, `-lrb-`, `dog`, `-rrb-`.
///
/// Unlike the original, it treats every line break as a space and never looks at the next caption.
Words ptb_words(std::string_view text);

/// A named way to split captions into words.
struct WordSplitter {
  std::string_view name;
  Words (*split)(std::string_view);

  Words operator()(std::string_view text) const { return split(text); }
};

inline constexpr WordSplitter ptb_splitter{"ptb", ptb_words};
inline constexpr WordSplitter whitespace_splitter{"whitespace", whitespace_words};

/// Throws UsageError for an unknown name.
WordSplitter word_splitter(std::string_view name);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/text/impl/words.ipp>
#endif
