#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <vector>

#include <vtx/core/error.hpp>
#include <vtx/core/progress.hpp>
#include <vtx/metrics/rescoring.hpp>

namespace vtx {
namespace detail {

// log Σ exp(x) over values that arrive one at a time, without overflow.
class RunningLogSum {
 public:
  void add(double x) {
    sum_ = x > top_ ? 1 + sum_ * std::exp(top_ - x) : sum_ + std::exp(x - top_);
    top_ = std::max(top_, x);
  }
  double value() const { return top_ + std::log(sum_); }

 private:
  double top_ = std::numeric_limits<double>::lowest(), sum_ = 0;
};

VTX_INLINE std::size_t best_video(const ScoreMatrix& scores, std::size_t text) {
  const std::span row(&scores(text, 0), scores.shape(1));
  return std::ranges::max_element(row) - row.begin();
}

}  // namespace detail

VTX_INLINE ScoreMatrix DualSoftmax::rescore(ScoreMatrix scores, Direction direction,
                                            const RescoringInputs& inputs) {
  const bool of_videos = direction == Direction::text_to_video;
  std::vector<detail::RunningLogSum> sums(scores.shape(of_videos ? 1 : 0));  // one for each candidate
  const auto each_logit = [&](auto visit) {
    for (std::size_t text = 0; text < scores.shape(0); ++text) {
      for (std::size_t video = 0; video < scores.shape(1); ++video) {
        float& score = scores(text, video);
        visit(score, inputs.logit_scale * score, sums[of_videos ? video : text]);
      }
    }
  };
  each_logit([](float& /*score*/, double logit, auto& sum) { sum.add(logit); });
  each_logit([](float& score, double logit, const auto& sum) {
    score = static_cast<float>(logit * std::exp(logit - sum.value()));
  });
  return scores;
}

VTX_INLINE ScoreMatrix normalise_by_query_bank(ScoreMatrix scores, double beta,
                                               const RescoringInputs& inputs) {
  if (inputs.bank_size < 1 || !inputs.bank) throw Error("QB-Norm needs a bank of training captions");
  const std::size_t videos = scores.shape(1);
  if (videos == 0) return scores;
  std::vector<detail::RunningLogSum> sums(videos);
  std::vector<bool> is_hub(videos);
  Progress progress("Scoring the query bank", inputs.bank_size, "captions");
  constexpr std::int64_t chunk = 512;
  for (std::int64_t first = 0; first < inputs.bank_size; first += chunk) {
    const std::int64_t count = std::min(chunk, inputs.bank_size - first);
    const ScoreMatrix bank = inputs.bank(first, first + count);
    if (std::cmp_not_equal(bank.shape(0), count) || bank.shape(1) != videos) {
      throw Error("the query bank gave {} by {} scores, not {} by {}", bank.shape(0), bank.shape(1), count,
                  videos);
    }
    for (std::size_t caption = 0; caption < bank.shape(0); ++caption) {
      is_hub[detail::best_video(bank, caption)] = true;
      for (std::size_t video = 0; video < videos; ++video) sums[video].add(beta * bank(caption, video));
    }
    progress.advance(count);
  }

  std::vector<double> log_sums(videos);
  std::ranges::transform(sums, log_sums.begin(), &detail::RunningLogSum::value);
  for (std::size_t text = 0; text < scores.shape(0); ++text) {
    if (!is_hub[detail::best_video(scores, text)]) continue;
    for (std::size_t video = 0; video < videos; ++video)
      scores(text, video) = static_cast<float>(beta * scores(text, video) - log_sums[video]);
  }
  return scores;
}

}  // namespace vtx
