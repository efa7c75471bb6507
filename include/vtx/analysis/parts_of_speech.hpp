#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/data/captions.hpp>
#include <vtx/text/tagger.hpp>

namespace vtx {

/// Clitics stay attached, so the tagger should have been trained with `Clitics::attached`. A capital that
/// only opens a caption is hidden from it: treebank sentences often start with a name, captions seldom.
std::vector<TaggedSentence> tag_captions(std::span<const Caption> captions, const Tagger& tagger);

/// Per cent of the tokens, by tag.
using TagShares = std::map<std::string, double>;

/// Punctuation is left out, since some corpora have none.
TagShares tag_shares(std::span<const TaggedSentence> sentences);

/// Merges the tags that stay under `least_percent` in every corpus into "others", and gives every corpus
/// the same tags. Returns them, the commonest first and "others" last.
std::vector<std::string> merge_rare_tags(std::span<TagShares> corpora, double least_percent);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/analysis/impl/parts_of_speech.ipp>
#endif
