#include <string>

#include <vtx/data/check.hpp>
#include <vtx/encoders/encode_clips.hpp>
#include <vtx/experiment/preflight.hpp>
#include <vtx/media/video.hpp>

namespace vtx {

VTX_INLINE Dataset load_checked_dataset(const DatasetOptions& options, const TensorCache& cache,
                                        Problems& problems) {
  const auto once = [&](const char* name, void (*check)(const Clip&)) {
    return [&cache, name, check](const Clip& clip) {
      const std::string key = name + clip_identity(clip);
      if (cache.contains(key)) return;
      check(clip);
      cache.put(key, {});
    };
  };
  if (!options.skip_damaged) {
    Problems first_look;
    Dataset dataset = check_dataset(options, first_look, once("opens ", check_video));
    if (first_look.empty()) return dataset;
  }
  return check_dataset(options, problems, once("decodes ", check_every_second));
}

}  // namespace vtx
