#pragma once

#include <span>
#include <string>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/io/files.hpp>
#include <vtx/text/words.hpp>

namespace vtx {

struct TaggedSentence {
  Words words;
  std::vector<std::string> tags;  ///< One universal part of speech for each word.

  bool operator==(const TaggedSentence&) const = default;
};

/// What to do with a token that holds several words, such as `membelinya` (`membeli` and `nya`).
enum class Clitics {
  split,    ///< The treebank's words, on which taggers are scored.
  attached  ///< The token as it is written in running text, with the tag of its first word.
};

/// Universal Dependencies' CoNLL-U, of which only ID, FORM and UPOS are needed.
std::vector<TaggedSentence> read_conllu(const Path& path, Clitics clitics = Clitics::split);

std::string format_conllu(std::span<const TaggedSentence> sentences);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/text/impl/conllu.ipp>
#endif
