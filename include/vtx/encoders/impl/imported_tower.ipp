#include <vector>

#include <vtx/encoders/imported_tower.hpp>
#include <vtx/samplers/frame_rules.hpp>

namespace vtx {

VTX_INLINE ImportedTower::ImportedTower(const Path& path, Runtime chosen) : features_(path) {
  output_width = features_.width();
  runtime = chosen;
  origin = {{"imported", std::filesystem::absolute(path).string()}};
}

VTX_INLINE Ragged ImportedTower::read(std::span<const Sample> samples, int max_frames,
                                      Problems& problems) const {
  const at::Tensor none = at::empty({0, output_width});
  std::vector<at::Tensor> clips(samples.size(), none);
  for (std::size_t i = 0; i < samples.size(); ++i) {
    try {
      const at::Tensor frames = features_.frames(samples[i].id);
      // Its rows count as seconds.
      Timeline timeline{.frame_rate = 1, .duration_s = static_cast<double>(frames.size(0))};
      for (std::int64_t row = 0; row < frames.size(0); ++row) timeline.times_s.push_back(row);
      clips[i] = frames.index_select(
          0, index_tensor(detail::pick_one_per_second(timeline, max_frames, Random{0}), frames));
    } catch (const Error& failure) {
      problems.add(failure.what());
    }
  }
  return samples.empty() ? Ragged{none} : Ragged::of(clips);
}

VTX_INLINE at::Tensor ImportedTower::forward(const at::Tensor& /*pixels*/) const {
  throw Error("the features in {} were computed elsewhere, so vtx cannot encode an image with them",
              member<std::string>(origin, "imported"));
}

}  // namespace vtx
