#include <utility>

#include <boost/hash2/fnv1a.hpp>

#include <vtx/core/parallel.hpp>
#include <vtx/metrics/caption_metric.hpp>

namespace vtx {

VTX_INLINE WordId word_id(std::string_view word) {
  boost::hash2::fnv1a_64 hash;
  hash.update(word.data(), word.size());
  return static_cast<WordId>(hash.result());
}

VTX_INLINE SplitCaption::SplitCaption(std::string caption, WordSplitter splitter, std::string_view id)
    : text(std::move(caption)) {
  const auto check_length = [&](std::size_t length, std::size_t limit, std::string_view unit) {
    if (length > limit) {
      throw Error("a caption of {} has {} {}, over the limit of {}; check the file's quoting and line breaks",
                  id, length, unit, limit);
    }
  };
  check_length(text.size(), 32 * max_scored_words, "bytes");
  const Words parts = splitter(text);
  joined.reserve(text.size());
  tokens.reserve(parts.size());
  for (const std::string& token : parts) {
    if (!joined.empty()) joined += ' ';
    joined += token;
    tokens.push_back(word_id(token));
  }
  if (joined.contains("\u00A0")) {
    for (const std::string& word : whitespace_words(joined)) words.push_back(word_id(word));
  } else {
    words = tokens;
  }
  check_length(words.size(), max_scored_words, "words");
}

VTX_INLINE CaptionReferences::CaptionReferences(const std::vector<std::vector<std::string>>& captions,
                                                WordSplitter splitter, std::vector<std::string> ids)
    : ids_(std::make_shared<const std::vector<std::string>>(std::move(ids))), splitter_(splitter) {
  if (captions.empty()) throw Error("there are no clips to score; check that the split is not empty");
  std::vector<std::vector<SplitCaption>> items(captions.size());
  parallel_for(items.size(), [&](std::size_t item) {
    const std::string name = id(item);
    if (captions[item].empty()) throw Error("{} has no reference caption", name);
    items[item].reserve(captions[item].size());
    for (const std::string& caption : captions[item]) {
      items[item].emplace_back(caption, splitter, name);
      if (items[item].back().words.empty() && whitespace_words(caption).empty()) {
        throw Error("{} has an empty reference caption; fill it in or remove it", name);
      }
    }
  });
  items_ = std::make_shared<const decltype(items)>(std::move(items));
}

VTX_INLINE std::string CaptionReferences::id(std::size_t item) const {
  return item < ids_->size() ? (*ids_)[item] : std::format("item {}", item);
}

VTX_INLINE std::vector<SplitCaption> CaptionReferences::split(std::span<const std::string> hypotheses) const {
  if (hypotheses.size() != size()) {
    throw Error("expected one hypothesis for each of {} clips, found {}", size(), hypotheses.size());
  }
  std::vector<SplitCaption> result(size());
  parallel_for(size(), [&](std::size_t item) { result[item] = {hypotheses[item], splitter_, id(item)}; });
  return result;
}

}  // namespace vtx
