#include <algorithm>
#include <cmath>
#include <format>
#include <limits>
#include <utility>

#include <vtx/core/error.hpp>
#include <vtx/metrics/retrieval_ranks.hpp>

namespace vtx {

VTX_INLINE RetrievalRanks rank_retrieval(const xt::xtensor<float, 2>& scores,
                                         std::span<const std::int64_t> video_of_text) {
  const std::size_t texts = scores.shape(0), videos = scores.shape(1);
  if (texts != video_of_text.size())
    throw Error("retrieval has scores for {} texts but the videos of {}", texts, video_of_text.size());
  if (texts == 0) throw Error("retrieval has no texts to rank; is the split empty?");

  constexpr float lowest = -std::numeric_limits<float>::infinity();
  std::vector<std::vector<std::size_t>> texts_of(videos);
  std::vector<float> best_own(videos, lowest);
  for (std::size_t text = 0; text < texts; ++text) {
    const std::int64_t video = video_of_text[text];
    if (video < 0 || std::cmp_greater_equal(video, videos))
      throw Error("text {} belongs to video {}, but there are {} videos", text, video, videos);
    texts_of[video].push_back(text);
    best_own[video] = std::max(best_own[video], scores(text, video));
  }

  // One pass over the rows, a group at a time. The inner loops have no branches, so they vectorise.
  RetrievalRanks ranks{.t2v = Ranks::from_shape({texts})};
  std::vector<std::int32_t> captions_ahead(videos), groups_ahead(videos), tied(videos);
  std::vector<float> best_of_group(videos);
  for (std::size_t group = 0; group < videos; ++group) {
    if (texts_of[group].empty()) continue;
    // A video's own captions are no wrong answers.
    const float own = std::exchange(best_own[group], -lowest);
    std::ranges::fill(best_of_group, lowest);
    for (const std::size_t text : texts_of[group]) {
      const std::span row(&scores(text, 0), videos);
      const float answer = row[group];
      std::int32_t at_least = 0, equal = 0, finite = 0;
      for (std::size_t video = 0; video < videos; ++video) {
        const float score = row[video];
        at_least += score >= answer;
        equal += score == answer;
        finite += std::isfinite(score);
        captions_ahead[video] += score >= best_own[video];
        tied[video] |= score == best_own[video];
        best_of_group[video] = std::max(score, float{best_of_group[video]});
      }
      if (std::cmp_less(finite, videos)) {
        const auto bad = std::ranges::find_if(row, [](float score) { return !std::isfinite(score); });
        throw Error("text {} scores {} against video {}; if training diverged, lower the learning rate", text,
                    *bad, bad - row.begin());
      }
      ranks.t2v(text) = at_least;
      ranks.t2v_ties += equal > 1;
    }
    for (std::size_t video = 0; video < videos; ++video)
      groups_ahead[video] += best_of_group[video] >= best_own[video];
    best_own[group] = own;
  }

  const std::size_t queries = videos - std::ranges::count(best_own, lowest);
  ranks.v2t = ranks.v2t_captions = Ranks::from_shape({queries});
  for (std::size_t video = 0, query = 0; video < videos; ++video) {
    if (texts_of[video].empty()) continue;
    ranks.v2t(query) = 1 + groups_ahead[video];
    ranks.v2t_captions(query++) = 1 + captions_ahead[video];
    ranks.v2t_ties += tied[video];
  }
  return ranks;
}

VTX_INLINE std::string describe_queries(const RetrievalRanks& ranks) {
  std::string text = std::format("{} text and {} video queries", ranks.t2v.size(), ranks.v2t.size());
  if (ranks.t2v_ties + ranks.v2t_ties > 0) {
    text += std::format("; {} text and {} video queries tie with a wrong answer, which then ranks first",
                        ranks.t2v_ties, ranks.v2t_ties);
  }
  return text;
}

}  // namespace vtx
