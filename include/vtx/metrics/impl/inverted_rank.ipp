#include <algorithm>
#include <map>
#include <vector>

#include <vtx/core/error.hpp>
#include <vtx/metrics/inverted_rank.hpp>
#include <vtx/metrics/retrieval_ranks.hpp>

namespace vtx {

VTX_INLINE double mean_inverted_rank(const xt::xtensor<float, 2>& scores,
                                     std::span<const std::int64_t> video_of_text) {
  const std::size_t videos = scores.shape(1);
  if (video_of_text.empty() || scores.shape(0) != video_of_text.size())
    throw Error("retrieval has scores for {} texts and the videos of {}", scores.shape(0),
                video_of_text.size());
  std::map<std::int64_t, std::vector<std::size_t>> texts_of;
  for (std::size_t text = 0; text < video_of_text.size(); ++text)
    texts_of[video_of_text[text]].push_back(text);
  std::vector<std::int64_t> owners;
  std::size_t sets = video_of_text.size();
  for (const auto& [video, texts] : texts_of) {
    owners.push_back(video);
    sets = std::min(sets, texts.size());
  }

  double sum = 0;
  auto of_set = xt::xtensor<float, 2>::from_shape({owners.size(), videos});
  for (std::size_t set = 0; set < sets; ++set) {
    for (std::size_t row = 0; row < owners.size(); ++row)
      std::copy_n(scores.data() + texts_of[owners[row]][set] * videos, videos, of_set.data() + row * videos);
    const RetrievalRanks ranks = rank_retrieval(of_set, owners);
    for (const std::int64_t rank : ranks.v2t) sum += 1 / static_cast<double>(rank);
  }
  return sum / static_cast<double>(sets * owners.size());
}

}  // namespace vtx
