#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <vector>

#include <ATen/ATen.h>
#include <ATen/Parallel.h>

#include <vtx/kernels/dispatch.hpp>
#include <vtx/kernels/panels.hpp>
#include <vtx/kernels/token_merging.hpp>

namespace vtx::kernels {

#ifdef VTX_WITH_KERNELS
namespace simd {

// From one sequence's keys [length, heads, head size] to their mean directions, fp32 [length, head size].
template <class T>
std::vector<float> key_directions(const at::Tensor& keys) {
  const std::int64_t length = keys.size(0), heads = keys.size(1), size = keys.size(2),
                     stride = keys.stride(0);
  std::vector<float> directions(length * size);
  const T* from = data<T>(keys);
  for (float* to = directions.data(); to < directions.data() + length * size; to += size, from += stride) {
    Floats squares = hn::Zero(floats);
    for (std::int64_t i = 0; i < size; i += lanes) {
      Floats sum = hn::Zero(floats);
      for (std::int64_t head = 0; head < heads; ++head)
        sum = hn::Add(sum, load(from + head * size + i, size - i));
      squares = hn::MulAdd(sum, sum, squares);
      store(sum, to + i, size - i);
    }
    const Floats scale = hn::Set(floats, 1 / std::max(std::sqrt(hn::ReduceSum(floats, squares)), 1e-12F));
    for (std::int64_t i = 0; i < size; i += lanes)
      store(hn::Mul(load(to + i, size - i), scale), to + i, size - i);
  }
  return directions;
}

// The token that each one goes into, which for all but `removed` is itself.
VTX_INLINE std::vector<std::int64_t> match_tokens(std::span<const float> directions,
                                                  std::span<const float> sizes, std::int64_t removed) {
  const std::int64_t length = std::ssize(sizes), size = std::ssize(directions) / length,
                     evens = (length - 1) / 2, odds = length / 2;
  std::vector<float> cosines(evens * odds);
  const auto odd_channel = [&](std::int64_t channel) {
    return SourceRow<float>{.values = &directions[size + channel], .stride = 2 * size};
  };
  Panels<float>(size, odds, odd_channel)
      .multiply({&directions[2 * size], 2 * size}, evens, {cosines.data(), odds});

  // Unlike in the paper, a pair's distance is weighted by its sizes as in Ward's clustering, so that large
  // tokens do not go on swallowing others.
  struct Match {
    float cost;
    std::int64_t even, odd;
  };
  std::vector<Match> matches;
  matches.reserve(evens);
  for (std::int64_t row = 0; row < evens; ++row) {
    const auto own = std::span(cosines).subspan(row * odds, odds);
    const float even_size = sizes[2 * row + 2];
    for (std::int64_t i = 0; i < odds; ++i)
      own[i] = (1 - own[i]) * even_size * sizes[2 * i + 1] / (even_size + sizes[2 * i + 1]);
    const auto best = std::ranges::min_element(own);
    matches.push_back({*best, 2 * row + 2, 2 * (best - own.begin()) + 1});
  }
  std::ranges::stable_sort(matches, {}, &Match::cost);
  std::vector<std::int64_t> targets(length);
  std::ranges::iota(targets, 0);
  for (const Match& match : std::span(matches).first(removed)) targets[match.even] = match.odd;
  return targets;
}

VTX_INLINE void merge_sequence(const SizedTokens& tokens, std::int64_t sequence,
                               std::span<const std::int64_t> targets, const SizedTokens& merged) {
  const std::int64_t length = std::ssize(targets), kept = merged.sizes.size(1), width = merged.values.size(2);
  const float *values = data<float>(tokens.values) + sequence * length * width,
              *sizes = data<float>(tokens.sizes) + sequence * length;
  float *new_values = data<float>(merged.values) + sequence * kept * width,
        *new_sizes = data<float>(merged.sizes) + sequence * kept;
  std::vector<std::int64_t> places(length);
  for (std::int64_t token = 0, place = 0; token < length; ++token) {
    if (targets[token] != token) continue;
    std::copy_n(values + token * width, width, new_values + place * width);
    new_sizes[place] = sizes[token];
    places[token] = place++;
  }
  for (std::int64_t token = 0; token < length; ++token) {
    if (targets[token] == token) continue;
    const std::int64_t place = places[targets[token]];
    new_sizes[place] += sizes[token];
    const float share = sizes[token] / new_sizes[place], *from = values + token * width;
    float* mean = new_values + place * width;
    for (std::int64_t i = 0; i < width; ++i) mean[i] += share * (from[i] - mean[i]);
  }
}

}  // namespace simd
#endif

VTX_INLINE std::vector<std::int64_t> merge_schedule(std::int64_t tokens, std::int64_t blocks,
                                                    std::int64_t first) {
  constexpr std::int64_t fewest_tokens = 66, kept_per_cent = 22;
  if (tokens < fewest_tokens || first >= blocks - 1) return {};
  const std::int64_t each = (tokens - tokens * kept_per_cent / 100) / (blocks - 1 - first);
  std::vector<std::int64_t> schedule(blocks);
  for (std::int64_t block = first; block < blocks - 1; ++block) {
    schedule[block] = std::min(each, (tokens - 1) / 2);
    tokens -= schedule[block];
  }
  return schedule;
}

VTX_INLINE SizedTokens plain::merge_tokens(const SizedTokens& tokens, const at::Tensor& keys,
                                           std::int64_t removed) {
  const std::int64_t length = keys.size(1);
  at::Tensor directions = keys.to(at::kFloat).sum(2);
  directions = directions / directions.norm(2, {2}, /*keepdim=*/true).clamp_min(1e-12);
  const at::Tensor cosines = directions.slice(1, 2, length, 2).matmul(directions.slice(1, 1, length, 2).mT());
  const at::Tensor even_sizes = tokens.sizes.slice(1, 2, length, 2).unsqueeze(2),
                   odd_sizes = tokens.sizes.slice(1, 1, length, 2).unsqueeze(1);
  const auto [costs, partners] = ((1 - cosines) * even_sizes * odd_sizes / (even_sizes + odd_sizes)).min(2);
  const at::Tensor best = costs.argsort(/*stable=*/true, 1, /*descending=*/false).slice(1, 0, removed);
  const at::Tensor sources = 2 * best + 2, targets = 2 * partners.gather(1, best) + 1;
  const at::Tensor kept = at::ones_like(tokens.sizes, at::kBool).scatter(1, sources, false);
  const auto summed = [&](const at::Tensor& x) {
    const auto across = [&](const at::Tensor& places) {
      return places.unsqueeze(2).expand({-1, -1, x.size(2)});
    };
    return x.scatter_add(1, across(targets), x.gather(1, across(sources)))
        .index({kept})
        .view({x.size(0), length - removed, -1});
  };
  const at::Tensor sizes = summed(tokens.sizes.unsqueeze(2));
  return {summed(tokens.values * tokens.sizes.unsqueeze(2)) / sizes, sizes.squeeze(2)};
}

VTX_INLINE SizedTokens merge_tokens(const SizedTokens& tokens, const at::Tensor& keys, std::int64_t removed) {
  const std::int64_t count = keys.size(0), length = keys.size(1);
  TORCH_CHECK(removed >= 0 && removed <= (length - 1) / 2, "cannot merge away ", removed, " of ", length,
              " tokens");
  TORCH_CHECK(tokens.sizes.sizes() == at::IntArrayRef({count, length}) &&
                  tokens.values.sizes().slice(0, 2) == tokens.sizes.sizes(),
              "tokens, sizes and keys must be equally many");
  if (removed == 0) return tokens;
#ifdef VTX_WITH_KERNELS
  if (is_tunable(keys) && keys[0][0].is_contiguous() && tokens.values.is_contiguous() &&
      tokens.sizes.is_contiguous() && !needs_gradient(tokens.values)) {
    SizedTokens merged{at::empty({count, length - removed, tokens.values.size(2)}),
                       at::empty({count, length - removed})};
    simd::with_element_type(keys.scalar_type(), [&]<class T> {
      at::parallel_for(0, count, 1, [&](std::int64_t first, std::int64_t last) {
        for (std::int64_t sequence = first; sequence < last; ++sequence) {
          const std::span sizes(simd::data<float>(tokens.sizes) + sequence * length, length);
          const auto targets = simd::match_tokens(simd::key_directions<T>(keys[sequence]), sizes, removed);
          simd::merge_sequence(tokens, sequence, targets, merged);
        }
      });
    });
    return merged;
  }
#endif
  return plain::merge_tokens(tokens, keys, removed);
}

}  // namespace vtx::kernels
