#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <tuple>

#include <vtx/core/parallel.hpp>
#include <vtx/metrics/ter.hpp>
#include <vtx/text/unicode.hpp>

namespace vtx {
namespace detail {

/// The greedy search for shifts, with tercom's and sacreBLEU's limits and their order of preference.
class TerSearch {
 public:
  TerSearch(std::span<const WordId> hypothesis, std::span<const WordId> reference)
      : words_(hypothesis.begin(), hypothesis.end()),
        reference_(reference),
        rows_(static_cast<int>(hypothesis.size())),
        columns_(static_cast<int>(reference.size())),
        costs_((rows_ + 1) * (columns_ + 1), outside_band) {
    std::iota(costs_.begin(), costs_.begin() + columns_ + 1, 0);
  }

  int edits() {
    for (int shifts = 0;; ++shifts) {
      const int remaining = distance(words_);
      align();
      const Shift shift = best_shift(remaining);
      if (shift.gain <= 0 || trials_ >= max_trials) return shifts + remaining;
      apply(shift, words_);
    }
  }

 private:
  static constexpr int max_length = 10, max_reach = 50, max_trials = 1000, band = 25;
  static constexpr int outside_band = std::numeric_limits<int>::max() / 2;

  struct Shift {
    int gain = 0, length = 0, start = 0, target = 0;
    auto rank() const { return std::tuple(gain, length, -start, -target); }
  };

  int& cost(int row, int column) { return costs_[row * (columns_ + 1) + column]; }

  /// Levenshtein distance within a band around the diagonal.
  int distance(const WordIds& words) {
    const double slope = static_cast<double>(columns_) / std::max(rows_, 1);
    const int width = slope / 2 > band ? static_cast<int>(std::ceil(slope / 2 + band)) : band;
    for (int i = 1; i <= rows_; ++i) {
      const int middle = static_cast<int>(i * slope);
      const int last = i == rows_ ? columns_ : std::min(columns_, middle + width - 1);
      if (middle <= width) cost(i, 0) = cost(i - 1, 0) + 1;
      for (int j = std::max(1, middle - width); j <= last; ++j) {
        const int substitution = words[i - 1] == reference_[j - 1] ? 0 : 1;
        cost(i, j) = std::min({cost(i - 1, j - 1) + substitution, cost(i - 1, j) + 1, cost(i, j - 1) + 1});
      }
    }
    return cost(rows_, columns_);
  }

  /// Traces the last `distance` back.
  void align() {
    word_matches_.assign(rows_, false);
    reference_matches_.assign(columns_, false);
    consumed_.assign(columns_ + 1, 0);
    for (int i = rows_, j = columns_; i > 0 && j > 0;) {
      const bool same = words_[i - 1] == reference_[j - 1];
      if (cost(i, j) == cost(i - 1, j - 1) + (same ? 0 : 1)) {
        consumed_[j--] = i--;
        word_matches_[i] = reference_matches_[j] = same;
      } else if (cost(i, j) == cost(i - 1, j) + 1) {
        --i;
      } else {
        consumed_[j--] = i;
      }
    }
  }

  Shift best_shift(int current) {
    Shift best;
    for (int i = 0; i < rows_; ++i) {
      for (int j = std::max(0, i - max_reach); j < std::min(columns_, i + max_reach + 1); ++j) {
        const int longest = std::min({max_length, rows_ - i, columns_ - j});
        bool source_has_error = false;
        bool target_has_error = false;
        for (int last = 0; last < longest && words_[i + last] == reference_[j + last]; ++last) {
          source_has_error = source_has_error || !word_matches_[i + last];
          target_has_error = target_has_error || !reference_matches_[j + last];
          const bool in_place = i < consumed_[j + 1] && consumed_[j + 1] <= i + last + 1;
          if (!source_has_error || !target_has_error || in_place) continue;
          for (int k = j; k <= j + last + 1; ++k) {
            if (k > j && consumed_[k] == consumed_[k - 1]) continue;
            Shift shift{.length = last + 1, .start = i, .target = consumed_[k]};
            apply(shift, trial_ = words_);
            shift.gain = current - distance(trial_);
            if (shift.rank() > best.rank()) best = shift;
            if (++trials_ >= max_trials) return best;
          }
        }
      }
    }
    return best;
  }

  void apply(const Shift& shift, WordIds& words) const {
    const auto first = words.begin() + shift.start;
    const auto last = first + shift.length;
    const auto target = words.begin() + shift.target;
    if (target < first) {
      std::rotate(target, first, last);
    } else {
      // A target inside the block moves it right by the target's offset.
      std::rotate(first, last,
                  target > last ? target : words.begin() + std::min(rows_, shift.target + shift.length));
    }
  }

  WordIds words_, trial_;
  std::span<const WordId> reference_;
  int rows_, columns_, trials_ = 0;
  std::vector<int> costs_;
  std::vector<bool> word_matches_, reference_matches_;
  std::vector<int> consumed_;  ///< hypothesis words used up once j reference words are passed
};

/// No order of the words needs fewer edits than there are words without a partner.
VTX_INLINE int fewest_possible_edits(const WordIds& hypothesis, WordIds reference) {
  const std::size_t longer = std::max(hypothesis.size(), reference.size());
  auto unpaired = reference.begin();
  for (const WordId word : hypothesis) {
    if (const auto found = std::find(unpaired, reference.end(), word); found != reference.end()) {
      std::iter_swap(unpaired++, found);
    }
  }
  return static_cast<int>(longer - (unpaired - reference.begin()));
}

}  // namespace detail

VTX_INLINE WordIds ter_words(std::string_view text) {
  const Words words = whitespace_words(unicode::lowercase(text));
  WordIds ids(words.size());
  std::ranges::transform(words, ids.begin(), word_id);
  return ids;
}

VTX_INLINE int ter_edits(std::span<const WordId> hypothesis, std::span<const WordId> reference) {
  return detail::TerSearch(hypothesis, reference).edits();
}

VTX_INLINE Ter::Ter(const CaptionReferences& references, const CaptionMetricOptions&)
    : references_(references.size()) {
  parallel_for(references.size(), [&](std::size_t item) {
    for (const SplitCaption& reference : references[item])
      references_[item].push_back(ter_words(reference.text));
  });
}

VTX_INLINE std::vector<double> Ter::statistics(std::size_t item, const SplitCaption& hypothesis) const {
  const WordIds words = ter_words(hypothesis.text);
  int fewest = std::numeric_limits<int>::max();
  double length = 0;
  for (const WordIds& reference : references_[item]) {
    length += static_cast<double>(reference.size());
    if (detail::fewest_possible_edits(words, reference) < fewest) {
      fewest = std::min(fewest, ter_edits(words, reference));
    }
  }
  return {static_cast<double>(fewest), length / static_cast<double>(references_[item].size())};
}

}  // namespace vtx
