#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/text/tagger.hpp>

namespace vtx {

/// A tag for each token that Vocabulary::encode gives some captions, end to end.
struct CaptionTags {
  std::vector<std::int64_t> ids;
  std::vector<std::string> names;  ///< by id; the first is empty, for the end of a caption
};

CaptionTags part_of_speech_tags(std::span<const std::string> captions, int max_words, const Tagger& tagger);

/// For a language without a treebank. The `count` commonest words, which are mostly function words, are their
/// own tags, and all others share one.
CaptionTags frequent_word_tags(std::span<const std::string> captions, int max_words, int count);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/text/impl/caption_tags.ipp>
#endif
