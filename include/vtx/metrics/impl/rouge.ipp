#include <algorithm>

#include <vtx/metrics/rouge.hpp>

namespace vtx {
namespace detail {

VTX_INLINE int longest_common_subsequence(std::span<const WordId> first, std::span<const WordId> second) {
  std::vector<int> row(second.size() + 1);
  for (const WordId word : first) {
    int diagonal = 0;
    for (std::size_t j = 0; j < second.size(); ++j) {
      diagonal = std::exchange(row[j + 1], word == second[j] ? diagonal + 1 : std::max(row[j], row[j + 1]));
    }
  }
  return row.back();
}

}  // namespace detail

VTX_INLINE std::vector<double> RougeL::statistics(std::size_t item, const SplitCaption& hypothesis) const {
  double precision = 0;
  double recall = 0;
  for (const SplitCaption& reference : references_[item]) {
    const double common = detail::longest_common_subsequence(hypothesis.tokens, reference.tokens);
    if (common == 0) continue;
    precision = std::max(precision, common / static_cast<double>(hypothesis.tokens.size()));
    recall = std::max(recall, common / static_cast<double>(reference.tokens.size()));
  }
  constexpr double beta_squared = 1.2 * 1.2;
  return {recall == 0 ? 0 : (1 + beta_squared) * precision * recall / (recall + beta_squared * precision), 1};
}

}  // namespace vtx
