#include <algorithm>
#include <ranges>

#include <vtx/text/caption_tags.hpp>
#include <vtx/text/vocabulary.hpp>

namespace vtx {

namespace detail {

template <class Tag>
CaptionTags number_caption_tags(std::span<const std::string> captions, int max_words, const Tag& tag) {
  CaptionTags tags{.names = {""}};
  for (const std::string& caption : captions) {
    const std::vector<std::string> own = tag(caption_words(caption));
    for (const std::string& name : own | std::views::take(max_words)) {
      tags.ids.push_back(std::ranges::find(tags.names, name) - tags.names.begin());
      if (tags.ids.back() == std::ssize(tags.names)) tags.names.push_back(name);
    }
    tags.ids.push_back(0);
  }
  return tags;
}

}  // namespace detail

VTX_INLINE CaptionTags part_of_speech_tags(std::span<const std::string> captions, int max_words,
                                           const Tagger& tagger) {
  return detail::number_caption_tags(captions, max_words,
                                     [&](const Words& words) { return tagger.tag(words); });
}

VTX_INLINE CaptionTags frequent_word_tags(std::span<const std::string> captions, int max_words, int count) {
  Words frequent = words_by_frequency(captions);
  frequent.resize(std::min<std::size_t>(frequent.size(), count));
  return detail::number_caption_tags(captions, max_words, [&](Words words) {
    std::ranges::replace_if(
        words, [&](const auto& word) { return !std::ranges::contains(frequent, word); }, "X");
    return words;
  });
}

}  // namespace vtx
