#include <algorithm>
#include <utility>

#include <range/v3/range/conversion.hpp>
#include <range/v3/view/chunk.hpp>
#include <range/v3/view/indices.hpp>

#include <vtx/samplers/grouped_by_clip.hpp>

namespace vtx::detail {

VTX_INLINE std::vector<std::vector<Pair>> batches_grouped_by_clip(
    std::span<const std::int64_t> captions_per_clip, int captions_at_once, int batch_size, Random random) {
  require_positive_batch(batch_size);
  const auto permutation = [&](std::int64_t size) {
    auto order = ranges::views::indices(size) | ranges::to<std::vector>();
    random.shuffle(order);
    return order;
  };
  const auto divide_up = [](std::int64_t count, std::int64_t size) { return (count + size - 1) / size; };
  std::int64_t visits = 0, most_visits = 0;
  for (const std::int64_t captions : captions_per_clip) {
    visits += divide_up(captions, captions_at_once);
    most_visits = std::max(most_visits, divide_up(captions, captions_at_once));
  }
  const std::int64_t batch_count = std::max(most_visits, divide_up(visits, batch_size));

  // Visits are dealt like cards, one to each batch in a round. Every round has its own order, or the same
  // clips would keep meeting. `waiting` holds the batches that this round has not served.
  std::vector<std::vector<Pair>> batches(batch_count);
  std::vector<std::int64_t> waiting;
  for (const std::int64_t clip : permutation(std::ssize(captions_per_clip))) {
    const auto captions = permutation(captions_per_clip[clip]);
    for (const auto visit : captions | ranges::views::chunk(captions_at_once)) {
      if (waiting.empty()) {
        waiting = permutation(batch_count);
        // Batches that got this clip at the end of the last round are served last.
        std::ranges::stable_partition(waiting, [&](std::int64_t batch) {
          return !batches[batch].empty() && batches[batch].back().clip == clip;
        });
      }
      for (const std::int64_t caption : visit) batches[waiting.back()].push_back({clip, caption});
      waiting.pop_back();
    }
  }
  return batches;
}

}  // namespace vtx::detail
