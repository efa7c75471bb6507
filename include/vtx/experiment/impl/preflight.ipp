#include <vector>

#include <vtx/core/parallel.hpp>
#include <vtx/core/progress.hpp>
#include <vtx/data/check.hpp>
#include <vtx/encoders/encode_clips.hpp>
#include <vtx/experiment/preflight.hpp>
#include <vtx/media/video.hpp>

namespace vtx {

VTX_INLINE Dataset load_checked_dataset(const DatasetOptions& options, const TensorCache& cache,
                                        Problems& problems) {
  if (options.skip_damaged) return check_dataset(options, problems);
  Problems first_look;
  Dataset dataset;
  first_look.collect([&] { dataset = load_dataset(options, first_look); });
  std::vector<Clip> clips;
  for (const auto& samples : dataset.splits) {
    for (const Sample& sample : samples) clips.push_back(sample.clip);
  }
  {
    Progress progress("Opening videos", std::ssize(clips), "clips");
    parallel_for(clips.size(), [&](std::size_t index) {
      if (!first_look.empty()) return;
      first_look.collect([&] {
        const std::string key = "sound " + clip_identity(clips[index]);
        if (cache.contains(key)) return;
        check_video(clips[index]);
        cache.put(key, {});
      });
      progress.advance();
    });
  }
  if (first_look.empty()) return dataset;
  return check_dataset(options, problems);
}

}  // namespace vtx
