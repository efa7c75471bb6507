#include <algorithm>
#include <format>
#include <set>
#include <string>
#include <vector>

#include <vtx/cluster/ranks.hpp>
#include <vtx/core/error.hpp>
#include <vtx/experiment/training_clips.hpp>
#include <vtx/io/hash.hpp>

namespace vtx {
namespace detail {

inline constexpr const char* training_clips_file = "training_clips.json";

// A checksum, so that a shared model does not give away the names of its owner's videos.
VTX_INLINE std::string training_clip_key(const Sample& sample) {
  const auto size = sample.clip.path.empty() ? 0 : file_size(sample.clip.path);
  return fingerprint(std::format("{} {}", size, sample.id));
}

VTX_INLINE std::set<std::string> read_training_clips(const Path& model) {
  if (model.empty() || !exists(model / training_clips_file)) return {};
  const auto keys =
      from_json<std::vector<std::string>>(read_json(model / training_clips_file), training_clips_file);
  return {keys.begin(), keys.end()};
}

}  // namespace detail

VTX_INLINE void record_training_clips(const Path& model, std::span<const Sample> samples,
                                      const Path& started_from) {
  if (!is_first_rank()) return;
  std::set<std::string> keys = detail::read_training_clips(started_from);
  for (const Sample& sample : samples) keys.insert(detail::training_clip_key(sample));
  write_json(model / detail::training_clips_file, JsonArray(keys.begin(), keys.end()));
}

VTX_INLINE void require_held_out(const Path& model, std::span<const Sample> samples) {
  const std::set<std::string> keys = detail::read_training_clips(model);
  const auto seen = [&](const Sample& sample) { return keys.contains(detail::training_clip_key(sample)); };
  if (const auto first = std::ranges::find_if(samples, seen); first != samples.end()) {
    throw Error("{} was trained on {} of the {} clips to score, such as {}", model.string(),
                std::ranges::count_if(samples, seen), samples.size(), first->id);
  }
}

}  // namespace vtx
