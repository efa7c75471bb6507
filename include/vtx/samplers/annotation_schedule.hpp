#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <span>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/samplers/batch_sampler.hpp>

namespace vtx {

/// Training starts with a teacher phase, in which an epoch visits every caption. For each later epoch,
/// counted from the start of training, a schedule gives the number of captions to draw for each clip, or
/// `every_caption` to go on as before.
template <class T>
concept AnnotationSchedule = requires(int epoch, int teacher_epochs) {
  { T::captions_to_draw(epoch, teacher_epochs) } -> std::same_as<int>;
};

inline constexpr int every_caption = 0;

struct AllCaptions {
  static constexpr int captions_to_draw(int /*epoch*/, int /*teacher_epochs*/) { return every_caption; }
};
static_assert(AnnotationSchedule<AllCaptions>);

template <int K>
struct Fixed {
  static_assert(K > 0, "Fixed draws at least one caption of each clip");
  static constexpr int captions_to_draw(int /*epoch*/, int /*teacher_epochs*/) { return K; }
};
static_assert(AnnotationSchedule<Fixed<4>>);

/// k = 2^⌊epoch / teacher epochs⌋.
struct Exponential {
  static constexpr int captions_to_draw(int epoch, int teacher_epochs) {
    return 1 << std::min(epoch / std::max(teacher_epochs, 1), 16);
  }
};
static_assert(AnnotationSchedule<Exponential>);

/// One epoch in which each clip comes once, with `k` of its captions drawn without replacement, or all if it
/// has fewer. A batch has ⌊batch_size / k⌋ clips, and at least one; a clip's pairs are adjacent.
std::vector<std::vector<Pair>> draw_annotations(std::span<const std::int64_t> captions_per_clip, int k,
                                                int batch_size, Random random);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/samplers/impl/annotation_schedule.ipp>
#endif
