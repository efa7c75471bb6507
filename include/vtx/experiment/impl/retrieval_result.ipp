#include <algorithm>
#include <cstdint>
#include <format>
#include <ranges>
#include <utility>
#include <vector>

#include <vtx/experiment/retrieval_result.hpp>

namespace vtx {
namespace detail {

/// The five highest scores offered. As in the ranks, a tie goes to the wrong answer.
class TopAnswers {
 public:
  struct Answer {
    float score;
    bool wrong;
    std::int64_t index;
  };

  void offer(const Answer& answer) {
    const auto beats = [](const Answer& a, const Answer& b) {
      return std::pair(a.score, a.wrong) > std::pair(b.score, b.wrong);
    };
    if (best_.size() == kept) {
      if (!beats(answer, best_.back())) return;
      best_.pop_back();
    }
    best_.insert(std::ranges::upper_bound(best_, answer, beats), answer);
  }

  std::span<const Answer> best() const { return best_; }

  JsonArray indices() const {
    JsonArray list;
    for (const Answer& answer : best_) list.emplace_back(answer.index);
    return list;
  }

 private:
  static constexpr std::size_t kept = 5;
  std::vector<Answer> best_;
};

VTX_INLINE JsonArray example_query_lines(std::span<const TopAnswers> videos, std::span<const Sample> samples,
                                         std::size_t count) {
  JsonArray lines;
  count = std::min(count, samples.size());
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t own = i * samples.size() / count;
    lines.emplace_back(std::format("\"{}\"", samples[own].captions.front()));
    const auto best = videos[own].best() | std::views::take(3);
    for (const auto& [score, wrong, clip] : best) {
      lines.emplace_back(std::format("  {} {:.3f}  {}  {}", wrong ? " " : "✓", score, samples[clip].id,
                                     samples[clip].captions.back()));
    }
  }
  return lines;
}

}  // namespace detail

VTX_INLINE RowResult retrieval_result(const xt::xtensor<float, 2>& scores, std::span<const Sample> samples,
                                      JsonObject (*metrics)(const RetrievalRanks&), int examples,
                                      JsonObject details) {
  return retrieval_result(scores, scores, samples, metrics, examples, std::move(details));
}

VTX_INLINE RowResult retrieval_result(const xt::xtensor<float, 2>& t2v_scores,
                                      const xt::xtensor<float, 2>& v2t_scores,
                                      std::span<const Sample> samples,
                                      JsonObject (*metrics)(const RetrievalRanks&), int examples,
                                      JsonObject details) {
  for (const std::size_t clips : {t2v_scores.shape(1), v2t_scores.shape(1)}) {
    if (clips != samples.size())
      throw Error("retrieval has scores for {} clips, but the split has {}", clips, samples.size());
  }
  const std::vector<std::int64_t> owners = caption_owners(samples);
  RetrievalRanks ranks = rank_retrieval(v2t_scores, owners);
  if (&t2v_scores != &v2t_scores) {
    RetrievalRanks forward = rank_retrieval(t2v_scores, owners);
    ranks.t2v = std::move(forward.t2v);
    ranks.t2v_ties = forward.t2v_ties;
  }

  // For each clip: the videos that its first caption finds, and the captions that it finds.
  std::vector<detail::TopAnswers> videos(samples.size()), captions(samples.size());
  for (std::int64_t text = 0; text < std::ssize(owners); ++text) {
    const std::int64_t own = owners[text];
    const bool is_first = text == 0 || owners[text - 1] != own;
    const float* row = &v2t_scores(text, 0);
    for (std::int64_t clip = 0; clip < std::ssize(samples); ++clip) {
      if (is_first) videos[own].offer({t2v_scores(text, clip), clip != own, clip});
      captions[clip].offer({row[clip], clip != own, text});
    }
  }
  JsonArray top_videos, top_captions;
  for (std::size_t clip = 0; clip < samples.size(); ++clip) {
    top_videos.emplace_back(videos[clip].indices());
    top_captions.emplace_back(captions[clip].indices());
  }

  details["protocol"] = std::format("Test split: {}.", describe_queries(ranks));
  details["examples"] = detail::example_query_lines(videos, samples, examples);
  details["t2v_ranks"] = JsonArray(ranks.t2v.begin(), ranks.t2v.end());
  details["v2t_ranks"] = JsonArray(ranks.v2t.begin(), ranks.v2t.end());
  details["top_videos"] = std::move(top_videos);
  details["top_captions"] = std::move(top_captions);
  return {.metrics = metrics(ranks), .details = std::move(details)};
}

}  // namespace vtx
