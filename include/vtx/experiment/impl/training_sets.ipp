#include <algorithm>
#include <utility>
#include <vector>

#include <vtx/experiment/training_sets.hpp>

namespace vtx {
namespace detail {

VTX_INLINE void keep_training_set(RowContext& context, bool first) {
  std::vector<Sample>& train = context.dataset.splits.at(std::to_underlying(Split::train));
  auto boundary = train.end();
  if (!context.other_data_folders.empty()) {
    // The clips of --data keep their ids when others are added.
    Problems reported_already;
    const Dataset own = load_dataset(
        {.folder = context.data_folder, .language = context.dataset.language, .needs_videos = false},
        reported_already);
    const auto is_own = [&](const Sample& sample) {
      const auto found = std::ranges::lower_bound(own[Split::train], sample.id, {}, &Sample::id);
      return found != own[Split::train].end() && found->id == sample.id && found->captions == sample.captions;
    };
    boundary = std::ranges::stable_partition(train, is_own).begin();
  }
  if (boundary == train.end()) boundary = train.begin() + std::ssize(train) / 2;
  train.erase(first ? boundary : train.begin(), first ? train.end() : boundary);
  if (train.empty()) throw Error("there are too few training clips to make two sets");
}

}  // namespace detail

VTX_INLINE void first_training_set(RowContext& context) { detail::keep_training_set(context, true); }
VTX_INLINE void second_training_set(RowContext& context) { detail::keep_training_set(context, false); }

}  // namespace vtx
