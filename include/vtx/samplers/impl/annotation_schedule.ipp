#include <range/v3/range/conversion.hpp>
#include <range/v3/view/chunk.hpp>
#include <range/v3/view/indices.hpp>
#include <range/v3/view/take.hpp>

#include <vtx/samplers/annotation_schedule.hpp>

namespace vtx {

VTX_INLINE std::vector<std::vector<Pair>> draw_annotations(std::span<const std::int64_t> captions_per_clip,
                                                           int k, int batch_size, Random random) {
  detail::require_positive_batch(batch_size);
  if (k < 1) throw Error("at least one caption of each clip must be drawn, not {}", k);
  auto clips = ranges::views::indices(std::ssize(captions_per_clip)) | ranges::to<std::vector>();
  std::erase_if(clips, [&](std::int64_t clip) { return captions_per_clip[clip] == 0; });
  random.shuffle(clips);
  std::vector<std::vector<Pair>> batches;
  for (const auto members : clips | ranges::views::chunk(std::max(batch_size / k, 1))) {
    auto& batch = batches.emplace_back();
    for (const std::int64_t clip : members) {
      auto captions = ranges::views::indices(captions_per_clip[clip]) | ranges::to<std::vector>();
      random.shuffle(captions);
      for (const std::int64_t caption : captions | ranges::views::take(k)) batch.push_back({clip, caption});
    }
  }
  return batches;
}

}  // namespace vtx
