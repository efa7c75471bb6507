#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <utility>

#include <c10/core/GradMode.h>

#include <vtx/core/error.hpp>
#include <vtx/decoding/search.hpp>

namespace vtx {
namespace detail {

inline constexpr float impossible_token = -std::numeric_limits<float>::infinity();

struct Continuation {
  std::int64_t parent, token;
  double log_probability;  // of the whole hypothesis
};

struct OpenHypothesis {
  std::int64_t clip, row;  // of the logits
  Hypothesis so_far = {};
};

// Offers some of a hypothesis' next tokens, given their log-probabilities.
using TokenChooser = std::function<std::vector<std::int64_t>(const OpenHypothesis&, std::span<const float>)>;

VTX_INLINE at::Tensor allowed_log_probabilities(const at::Tensor& logits, const TokenRules& rules, int step) {
  const at::Tensor allowed = logits.to(at::kCPU, at::kFloat, /*non_blocking=*/false, /*copy=*/true);
  for (const std::int64_t token : rules.banned) allowed.select(1, token).fill_(impossible_token);
  if (step < rules.min_tokens) allowed.select(1, rules.end).fill_(impossible_token);
  return allowed.log_softmax(1).contiguous();
}

// The loop of every search: of the tokens on offer, each clip keeps the best that its `width` has room for.
// With several `copies`, each of the decoder's clips counts as that many.
VTX_INLINE std::vector<std::vector<Hypothesis>> run_search(StepDecoder& decoder, const TokenRules& rules,
                                                           int width, const TokenChooser& choose,
                                                           int copies = 1) {
  if (width < 1 || rules.max_tokens < 1) throw Error("a search needs at least one beam and one token");
  const c10::AutoGradMode no_gradients(false);
  at::Tensor logits = decoder.first_logits();
  std::vector<std::vector<Hypothesis>> done(logits.size(0) * copies);
  std::vector<OpenHypothesis> open;
  open.reserve(done.size());
  for (std::int64_t clip = 0; clip < std::ssize(done); ++clip) open.push_back({clip, clip / copies});

  for (int step = 0; !open.empty(); ++step) {
    const at::Tensor scores = allowed_log_probabilities(logits, rules, step);
    std::vector<std::vector<Continuation>> offers(done.size());
    for (std::int64_t parent = 0; parent < std::ssize(open); ++parent) {
      const auto& [clip, row, so_far] = open[parent];
      const std::span own(scores.const_data_ptr<float>() + row * scores.size(1), scores.size(1));
      if (std::isnan(own.front())) throw Error("the captioner's scores are not finite");
      for (const std::int64_t token : choose(open[parent], own)) {
        offers[clip].push_back({parent, token, so_far.log_probability + own[token]});
      }
    }
    std::vector<OpenHypothesis> next;
    std::vector<std::int64_t> parents, tokens;
    for (std::int64_t clip = 0; clip < std::ssize(done); ++clip) {
      std::ranges::stable_sort(offers[clip], std::greater(), &Continuation::log_probability);
      offers[clip].resize(std::min(offers[clip].size(), width - done[clip].size()));
      for (const auto& [parent, token, log_probability] : offers[clip]) {
        Hypothesis longer{open[parent].so_far.tokens, log_probability};
        longer.tokens.push_back(token);
        if (token == rules.end || step + 1 == rules.max_tokens) {
          done[clip].push_back(std::move(longer));
        } else {
          next.push_back({clip, std::ssize(next), std::move(longer)});
          parents.push_back(open[parent].row);
          tokens.push_back(token);
        }
      }
    }
    open = std::move(next);
    if (!open.empty()) logits = decoder.next_logits(parents, tokens);
  }
  for (auto& hypotheses : done) std::ranges::stable_sort(hypotheses, std::greater(), &Hypothesis::score);
  return done;
}

VTX_INLINE std::vector<std::int64_t> likeliest_tokens(std::span<const float> scores, int count) {
  std::vector<std::int64_t> best;
  float bar = impossible_token;
  for (std::int64_t token = 0; token < std::ssize(scores); ++token) {
    if (scores[token] <= bar) continue;
    best.insert(std::ranges::find_if(best, [&](auto other) { return scores[other] < scores[token]; }), token);
    if (std::ssize(best) > count) best.pop_back();
    if (std::ssize(best) == count) bar = scores[best.back()];
  }
  return best;
}

VTX_INLINE std::int64_t draw_token(std::span<const float> scores, const SamplingOptions& options,
                                   Random random) {
  if (options.top_p == 1 && options.temperature == 1) {
    // The probabilities sum to 1 already, and vocabularies start with their frequent words, so this ends
    // early.
    double left = random.uniform();
    for (std::int64_t token = 0; token < std::ssize(scores); ++token) {
      left -= std::exp(scores[token]);
      if (left < 0) return token;
    }
  }
  std::vector<std::int64_t> tokens(scores.size());
  std::ranges::iota(tokens, 0);
  if (options.top_p < 1) std::ranges::stable_sort(tokens, std::greater(), [&](auto i) { return scores[i]; });
  const float top = std::ranges::max(scores);
  std::vector<double> sums;
  sums.reserve(tokens.size());
  double total = 0;
  for (const auto token : tokens)
    sums.push_back(total += std::exp((scores[token] - top) / options.temperature));
  const double kept = *std::ranges::lower_bound(sums, options.top_p * total);
  return tokens[std::ranges::upper_bound(sums, random.uniform() * kept) - sums.begin()];
}

VTX_INLINE std::vector<Hypothesis> best_of_each(std::vector<std::vector<Hypothesis>> found) {
  std::vector<Hypothesis> best;
  best.reserve(found.size());
  for (auto& hypotheses : found) best.push_back(std::move(hypotheses.front()));
  return best;
}

}  // namespace detail

VTX_INLINE std::vector<Hypothesis> greedy_search(StepDecoder& decoder, const TokenRules& rules) {
  return detail::best_of_each(beam_search(decoder, rules, 1));
}

VTX_INLINE std::vector<std::vector<Hypothesis>> beam_search(StepDecoder& decoder, const TokenRules& rules,
                                                            int beams) {
  return detail::run_search(decoder, rules, beams,
                            [beams](const auto& /*open*/, std::span<const float> scores) {
                              return detail::likeliest_tokens(scores, beams);
                            });
}

VTX_INLINE std::vector<Hypothesis> sampling_search(StepDecoder& decoder, const TokenRules& rules,
                                                   std::span<const Random> keys,
                                                   const SamplingOptions& options) {
  if (!(options.temperature > 0) || !(options.top_p > 0) || options.top_p > 1) {
    throw Error("sampling needs a positive temperature and a top_p in (0, 1], not {} and {}",
                options.temperature, options.top_p);
  }
  if (options.count < 1) throw Error("sampling needs a positive count, not {}", options.count);
  return detail::best_of_each(detail::run_search(
      decoder, rules, 1,
      [&](const detail::OpenHypothesis& open, std::span<const float> scores) {
        if (open.clip >= std::ssize(keys)) throw Error("sampling needs a key for each caption");
        return std::vector{
            detail::draw_token(scores, options, keys[open.clip].fork(open.so_far.tokens.size()))};
      },
      options.count));
}

}  // namespace vtx
