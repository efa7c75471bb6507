#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

namespace vtx {

/// Makes a sentence vector from word vectors, one component at a time. `combine` folds the words' values, and
/// `finish` gets the result and the number of words, which is at least one. Both are pure.
template <class P>
concept WordPooling = requires(double value, std::size_t words) {
  { P::name } -> std::convertible_to<std::string_view>;
  { P::combine(value, value) } -> std::same_as<double>;
  { P::finish(value, words) } -> std::same_as<double>;
};

struct MinOfWords {
  static constexpr std::string_view name = "min";
  static double combine(double so_far, double value) { return std::min(so_far, value); }
  static double finish(double least, std::size_t) { return least; }
};
static_assert(WordPooling<MinOfWords>);

struct MaxOfWords {
  static constexpr std::string_view name = "max";
  static double combine(double so_far, double value) { return std::max(so_far, value); }
  static double finish(double greatest, std::size_t) { return greatest; }
};
static_assert(WordPooling<MaxOfWords>);

struct SumOfWords {
  static constexpr std::string_view name = "sum";
  static double combine(double so_far, double value) { return so_far + value; }
  static double finish(double sum, std::size_t) { return sum; }
};
static_assert(WordPooling<SumOfWords>);

struct MeanOfWords : SumOfWords {
  static constexpr std::string_view name = "mean";
  static double finish(double sum, std::size_t words) { return sum / static_cast<double>(words); }
};
static_assert(WordPooling<MeanOfWords>);

/// [words, width] to [width], for at least one word.
template <WordPooling P>
std::vector<double> pool_words(std::span<const std::span<const float>> words) {
  std::vector<double> pooled(words.front().begin(), words.front().end());
  for (const auto word : words.subspan(1)) std::ranges::transform(pooled, word, pooled.begin(), P::combine);
  for (double& value : pooled) value = P::finish(value, words.size());
  return pooled;
}

/// A WordPooling as a value.
struct WordPooler {
  std::string_view name;
  std::vector<double> (*pool)(std::span<const std::span<const float>>);
};

template <WordPooling P>
inline constexpr WordPooler word_pooler{P::name, pool_words<P>};

}  // namespace vtx
