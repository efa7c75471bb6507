#include <algorithm>
#include <iterator>
#include <utility>

#include <vtx/decoding/consensus.hpp>

namespace vtx {
namespace detail {

VTX_INLINE CiderReward index_as_one_item(ReferenceIds clips) {
  const DocumentFrequencies frequencies(clips);
  ReferenceIds all(1);
  for (auto& captions : clips) std::ranges::move(captions, std::back_inserter(all.front()));
  return {std::move(all), {.frequencies = frequencies, .discount = 0.7}};
}

}  // namespace detail

VTX_INLINE Consensus::Consensus(const CaptionLists& corpus)
    : all_captions_(detail::index_as_one_item(words_and_end(corpus))) {
  for (const auto& captions : corpus) captions_per_clip_.push_back(captions.size());
}

VTX_INLINE std::vector<double> Consensus::mutual_similarity(std::span<const std::string> candidates) const {
  std::vector<double> scores(candidates.size());
  if (candidates.size() < 2) return scores;
  const ReferenceIds words = words_and_end(CaptionLists{{candidates.begin(), candidates.end()}});
  const CiderReward others(words, {.frequencies = all_captions_.frequencies()});
  const double share = 1 / static_cast<double>(candidates.size() - 1);
  std::vector<double> weights(candidates.size(), share);
  for (std::size_t own = 0; own < candidates.size(); ++own) {
    weights[own] = 0;
    scores[own] = others(0, words.front()[own], weights);
    weights[own] = share;
  }
  return scores;
}

VTX_INLINE std::vector<double> Consensus::corpus_similarity(std::span<const std::string> candidates,
                                                            std::span<const float> clip_weights) const {
  if (clip_weights.size() != captions_per_clip_.size())
    throw Error("the corpus has {} clips, but {} have weights", captions_per_clip_.size(),
                clip_weights.size());
  std::vector<double> weights, scores;
  for (std::size_t clip = 0; const std::size_t count : captions_per_clip_)
    weights.insert(weights.end(), count, clip_weights[clip++] / static_cast<double>(count));
  scores.reserve(candidates.size());
  for (const std::string& candidate : candidates)
    scores.push_back(all_captions_(0, words_and_end(candidate), weights));
  return scores;
}

}  // namespace vtx
