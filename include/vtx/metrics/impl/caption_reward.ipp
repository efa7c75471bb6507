#include <vtx/core/parallel.hpp>
#include <vtx/metrics/caption_reward.hpp>

namespace vtx {

VTX_INLINE WordIds words_and_end(std::string_view caption) {
  WordIds words = SplitCaption(std::string(caption), ptb_splitter, "a clip").words;
  words.push_back(word_id(""));
  return words;
}

VTX_INLINE ReferenceIds words_and_end(const CaptionLists& captions) {
  ReferenceIds ids(captions.size());
  parallel_for(captions.size(), [&](std::size_t clip) {
    for (const std::string& caption : captions[clip]) ids[clip].push_back(words_and_end(caption));
  });
  return ids;
}

}  // namespace vtx
