#include <algorithm>
#include <functional>
#include <ranges>
#include <utility>

#include <vtx/analysis/parts_of_speech.hpp>
#include <vtx/core/parallel.hpp>
#include <vtx/text/punctuation.hpp>
#include <vtx/text/unicode.hpp>

namespace vtx {

VTX_INLINE std::vector<TaggedSentence> tag_captions(std::span<const Caption> captions, const Tagger& tagger) {
  std::vector<TaggedSentence> sentences(captions.size());
  parallel_for(captions.size(), [&](std::size_t at) {
    auto& [words, tags] = sentences[at];
    words = words_and_punctuation(captions[at].text);
    if (words.empty()) return;
    std::string first = std::exchange(words.front(), unicode::lowercase(words.front()));
    tags = tagger.tag(words);
    words.front() = std::move(first);
  });
  return sentences;
}

VTX_INLINE TagShares tag_shares(std::span<const TaggedSentence> sentences) {
  TagShares shares;
  double tokens = 0;
  for (const TaggedSentence& sentence : sentences) {
    for (const std::string& tag : sentence.tags) {
      if (tag == "PUNCT") continue;
      ++shares[tag];
      ++tokens;
    }
  }
  for (double& share : std::views::values(shares)) share *= 100 / tokens;
  return shares;
}

VTX_INLINE std::vector<std::string> merge_rare_tags(std::span<TagShares> corpora, double least_percent) {
  TagShares highest;
  for (const TagShares& shares : corpora) {
    for (const auto& [tag, share] : shares) highest[tag] = std::max(highest[tag], share);
  }
  std::vector<std::string> kept;
  for (const auto& [tag, share] : highest) {
    if (share >= least_percent) kept.push_back(tag);
  }
  std::ranges::stable_sort(kept, std::greater(), [&](const std::string& tag) { return highest.at(tag); });
  kept.emplace_back("others");
  for (TagShares& shares : corpora) {
    TagShares merged;
    for (const std::string& tag : kept) merged[tag] = 0;
    for (const auto& [tag, share] : shares) merged[merged.contains(tag) ? tag : "others"] += share;
    shares = std::move(merged);
  }
  return kept;
}

}  // namespace vtx
