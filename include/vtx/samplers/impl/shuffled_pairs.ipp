#include <range/v3/range/conversion.hpp>
#include <range/v3/view/chunk.hpp>

#include <vtx/samplers/shuffled_pairs.hpp>

namespace vtx {

VTX_INLINE std::vector<std::vector<Pair>> ShuffledPairs::epoch(
    std::span<const std::int64_t> captions_per_clip, int batch_size, Random random) {
  detail::require_positive_batch(batch_size);
  std::vector<Pair> pairs;
  for (std::int64_t clip = 0; clip < std::ssize(captions_per_clip); ++clip) {
    for (std::int64_t caption = 0; caption < captions_per_clip[clip]; ++caption)
      pairs.push_back({clip, caption});
  }
  random.shuffle(pairs);
  auto batches = pairs | ranges::views::chunk(batch_size) | ranges::to<std::vector<std::vector<Pair>>>();
  if (batches.size() > 1 && std::ssize(batches.back()) < batch_size) batches.pop_back();
  return batches;
}

}  // namespace vtx
