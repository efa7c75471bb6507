#include <algorithm>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include <vtx/core/error.hpp>
#include <vtx/core/parallel.hpp>
#include <vtx/metrics/rank_fusion.hpp>

namespace vtx {
namespace detail {

/// How many values are higher than each.
template <class Value>
std::vector<std::int64_t> count_higher(const std::vector<Value>& values) {
  std::vector<Value> descending = values;
  std::ranges::sort(descending, std::greater());
  std::vector<std::int64_t> counts;
  counts.reserve(values.size());
  for (const Value& value : values)
    counts.push_back(std::ranges::lower_bound(descending, value, std::greater()) - descending.begin());
  return counts;
}

}  // namespace detail

VTX_INLINE ScoreMatrix fuse_ranks(std::span<const ScoreMatrix> models, Direction direction) {
  const auto differs = [&](const ScoreMatrix& scores) { return scores.shape() != models[0].shape(); };
  if (models.empty() || std::ranges::any_of(models, differs))
    throw Error("rank fusion needs one or more models' scores, all of the same texts and videos");
  const bool by_text = direction == Direction::text_to_video;
  auto fused = ScoreMatrix::from_shape(models[0].shape());
  const std::size_t candidates = fused.shape(by_text ? 1 : 0);
  parallel_for(fused.shape(by_text ? 0 : 1), [&](std::size_t query) {
    const auto at = [&](auto& scores, std::size_t i) -> auto& {
      return by_text ? scores(query, i) : scores(i, query);
    };
    std::vector<std::pair<std::int64_t, double>> merits(candidates);  // minus the ranks' sum; the scores' sum
    std::vector<float> own(candidates);
    for (const ScoreMatrix& model : models) {
      for (std::size_t i = 0; i < candidates; ++i) own[i] = at(model, i);
      const std::vector<std::int64_t> ahead = detail::count_higher(own);
      for (std::size_t i = 0; i < candidates; ++i)
        merits[i] = {merits[i].first - ahead[i], merits[i].second + own[i]};
    }
    const std::vector<std::int64_t> ahead = detail::count_higher(merits);
    for (std::size_t i = 0; i < candidates; ++i) at(fused, i) = static_cast<float>(-ahead[i]);
  });
  return fused;
}

}  // namespace vtx
