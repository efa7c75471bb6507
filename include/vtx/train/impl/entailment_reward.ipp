#include <algorithm>
#include <functional>
#include <map>

#include <vtx/text/vocabulary.hpp>
#include <vtx/train/entailment_reward.hpp>

namespace vtx {

VTX_INLINE EntailmentReward::EntailmentReward(const CaptionLists& references, const std::string& model,
                                              Runtime runtime)
    : references_(references), cider_(references), model_(Repository(model), runtime) {}

// One reference that entails it is enough, so those that have most of its words are asked first.
VTX_INLINE bool EntailmentReward::is_entailed(std::size_t clip, std::string_view caption) const {
  constexpr std::size_t together = 4;
  const Words words = caption_words(caption);
  std::multimap<std::int64_t, std::string, std::greater<>> by_overlap;
  for (const std::string& reference : references_[clip]) {
    const Words own = caption_words(reference);
    by_overlap.emplace(
        std::ranges::count_if(words, [&](const auto& word) { return std::ranges::contains(own, word); }),
        reference);
  }
  while (!by_overlap.empty()) {
    std::vector<std::string> premises;
    while (!by_overlap.empty() && premises.size() < together)
      premises.push_back(std::move(by_overlap.extract(by_overlap.begin()).mapped()));
    if (std::ranges::max(model_.probabilities(premises, caption)) >= threshold) return true;
  }
  return false;
}

}  // namespace vtx
