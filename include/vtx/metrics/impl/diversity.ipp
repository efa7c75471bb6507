#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include <xtensor/containers/xtensor.hpp>

#include <vtx/core/parallel.hpp>
#include <vtx/metrics/bleu.hpp>
#include <vtx/metrics/caption_scorer.hpp>
#include <vtx/metrics/diversity.hpp>

namespace vtx {
namespace detail {

/// Jacobi's method: rotations that each clear one pair of entries, until only the diagonal is left.
VTX_INLINE std::vector<double> symmetric_eigenvalues(xt::xtensor<double, 2> matrix) {
  const std::size_t size = matrix.shape(0);
  for (bool changed = true; std::exchange(changed, false);) {
    for (std::size_t p = 0; p < size; ++p) {
      for (std::size_t q = p + 1; q < size; ++q) {
        if (std::abs(matrix(p, q)) < 1e-14) continue;
        const double angle = std::atan(2 * matrix(p, q) / (matrix(q, q) - matrix(p, p))) / 2;
        const auto rotate = [c = std::cos(angle), s = std::sin(angle)](double& first, double& second) {
          std::tie(first, second) = std::pair(c * first - s * second, s * first + c * second);
        };
        for (std::size_t k = 0; k < size; ++k) rotate(matrix(k, p), matrix(k, q));
        for (std::size_t k = 0; k < size; ++k) rotate(matrix(p, k), matrix(q, k));
        matrix(p, q) = matrix(q, p) = 0;
        changed = true;
      }
    }
  }
  std::vector<double> eigenvalues(size);
  for (std::size_t k = 0; k < size; ++k) eigenvalues[k] = matrix(k, k);
  return eigenvalues;
}

VTX_INLINE double self_cider(std::span<const SplitCaption> captions, const DocumentFrequencies& frequencies) {
  // Each n-gram's entry in each caption's unit vector of that order.
  std::map<std::uint64_t, std::vector<std::pair<std::size_t, double>>> entries;
  for (std::size_t index = 0; index < captions.size(); ++index) {
    const std::vector<Ngram> ngrams = count_ngrams(captions[index].words);
    const auto weight = [&](const Ngram& ngram) { return ngram.count * frequencies.idf(ngram.key); };
    std::array<double, max_ngram_order> squares{};
    for (const Ngram& ngram : ngrams) squares[ngram.order - 1] += weight(ngram) * weight(ngram);
    for (const Ngram& ngram : ngrams) {
      if (weight(ngram) > 0)
        entries[ngram.key].emplace_back(index, weight(ngram) / std::sqrt(squares[ngram.order - 1]));
    }
  }
  xt::xtensor<double, 2> cosines({captions.size(), captions.size()}, 0.0);
  for (const auto& [key, holders] : entries) {
    for (const auto& [row, first] : holders) {
      for (const auto& [column, second] : holders) cosines(row, column) += first * second / max_ngram_order;
    }
  }
  double sum = 0;
  double largest = 0;
  for (const double eigenvalue : symmetric_eigenvalues(cosines)) {
    if (eigenvalue < 1e-12) continue;  // the root would magnify rounding errors
    sum += std::sqrt(eigenvalue);
    largest = std::max(largest, std::sqrt(eigenvalue));
  }
  return sum == 0 ? 0 : std::log(sum / largest) / std::log(captions.size());
}

VTX_INLINE double distinct_share(std::span<const SplitCaption> captions, int order) {
  std::set<std::uint64_t> distinct;
  std::size_t words = 0;
  for (const SplitCaption& caption : captions) {
    words += caption.words.size();
    for (const Ngram& ngram : count_ngrams(caption.words)) {
      if (ngram.order == order) distinct.insert(ngram.key);
    }
  }
  return static_cast<double>(distinct.size()) / static_cast<double>(std::max<std::size_t>(words, 1));
}

}  // namespace detail

VTX_INLINE CaptionDiversity caption_diversity(std::span<const std::vector<std::string>> samples,
                                              const DocumentFrequencies& frequencies, WordSplitter splitter) {
  constexpr std::size_t max_samples = 200;
  const std::size_t count = samples.empty() ? 0 : samples[0].size();
  if (count < 2 || count > max_samples) {
    throw Error("diversity needs 2 to {} captions for each clip, found {}", max_samples, count);
  }
  std::vector<ItemStatistics> bleu(count,
                                   {"mbleu4", std::vector<std::vector<double>>(samples.size()), bleu_score});
  std::vector<CaptionDiversity> items(samples.size());
  parallel_for(samples.size(), [&](std::size_t item) {
    if (samples[item].size() != count) {
      throw Error("item {} has {} captions, but the first has {}", item, samples[item].size(), count);
    }
    std::vector<SplitCaption> captions;
    captions.reserve(count);
    for (const std::string& text : samples[item])
      captions.emplace_back(text, splitter, std::format("item {}", item));
    for (std::size_t k = 0; k < count; ++k) {
      std::swap(captions[0], captions[k]);
      bleu[k].items[item] =
          bleu_statistics(captions[0].words, std::span(captions).subspan(1), max_ngram_order);
    }
    items[item] = {.div1 = detail::distinct_share(captions, 1),
                   .div2 = detail::distinct_share(captions, 2),
                   .self_cider = detail::self_cider(captions, frequencies)};
  });
  const auto mean = [](const auto& values, auto read) {
    double sum = 0;
    for (const auto& value : values) sum += std::invoke(read, value);
    return sum / static_cast<double>(values.size());
  };
  return {mean(bleu, &ItemStatistics::corpus_score), mean(items, &CaptionDiversity::div1),
          mean(items, &CaptionDiversity::div2), mean(items, &CaptionDiversity::self_cider)};
}

}  // namespace vtx
