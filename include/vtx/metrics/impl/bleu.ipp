#include <algorithm>
#include <cmath>
#include <cstdlib>

#include <vtx/metrics/bleu.hpp>

namespace vtx {
namespace detail {

using CountByOrder = std::array<int, max_ngram_order>;

/// How often the first 1, 2, ... `order` words of `phrase` occur in `words`.
VTX_INLINE CountByOrder count_openings(std::span<const WordId> phrase, std::span<const WordId> words,
                                       std::size_t order) {
  CountByOrder counts{};
  for (std::size_t start = 0; start < words.size(); ++start) {
    const std::size_t longest = std::min({order, phrase.size(), words.size() - start});
    for (std::size_t n = 0; n < longest && phrase[n] == words[start + n]; ++n) ++counts[n];
  }
  return counts;
}

}  // namespace detail

VTX_INLINE std::vector<double> bleu_statistics(std::span<const WordId> hypothesis,
                                               std::span<const SplitCaption> references, int order) {
  const auto length = std::ssize(hypothesis);
  const auto nearest = std::ranges::min_element(references, {}, [&](const SplitCaption& reference) {
    return std::pair(std::abs(std::ssize(reference.words) - length), reference.words.size());
  });
  std::vector<double> values(2 + 2 * order);
  values[0] = static_cast<double>(length);
  values[1] = static_cast<double>(nearest->words.size());

  // Clipping: an n-gram matches if it occurs from here on no more often than in some reference.
  for (std::ptrdiff_t start = 0; start < length; ++start) {
    const auto rest = hypothesis.subspan(start);
    const detail::CountByOrder own = detail::count_openings(rest, rest, order);
    detail::CountByOrder allowed{};
    for (const SplitCaption& reference : references) {
      std::ranges::transform(allowed, detail::count_openings(rest, reference.words, order), allowed.begin(),
                             std::ranges::max);
    }
    for (int n = 0; n < order && n < std::ssize(rest); ++n) {
      values[2 + 2 * n] += own[n] <= allowed[n] ? 1 : 0;
      values[3 + 2 * n] += 1;
    }
  }
  return values;
}

VTX_INLINE double bleu_score(std::span<const double> sums) {
  const auto ratio = [&](std::size_t pair) { return (sums[2 * pair] + 1e-15) / (sums[2 * pair + 1] + 1e-9); };
  const std::size_t order = sums.size() / 2 - 1;
  double product = 1;
  for (std::size_t n = 1; n <= order; ++n) product *= ratio(n);
  const double brevity = ratio(0) < 1 ? std::exp(1 - 1 / ratio(0)) : 1;
  return std::pow(product, 1 / static_cast<double>(order)) * brevity;
}

}  // namespace vtx
