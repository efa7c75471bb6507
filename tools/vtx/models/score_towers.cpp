#include "../score_towers.hpp"

#include <vtx/core/parallel.hpp>
#include <vtx/encoders/scoring_towers.hpp>
#include <vtx/encoders/towers.hpp>
#include <vtx/samplers/frame_rules.hpp>

namespace vtx::commands {

LoadedTowers load_towers(const TowerRequest& request) {
  const FrameSource source{parse_frame_sampling(request.frames), TensorCache()};
  const Runtime runtime = RuntimeOptions{request.device, request.precision, thread_count()}.start();
  const std::string visual =
      request.visual.empty() ? std::string(clip::VisionB32::checkpoint) : request.visual;
  const std::string text = request.text.empty() ? visual : request.text;
  const auto text_tower = load_text_tower(Repository(text), runtime);
  LoadedTowers loaded{scoring_towers(text_tower),
                      {{"text", text}, {"precision", name_of(runtime.precision)}}};
  if (!request.with_videos) return loaded;
  try {
    loaded.functions = scoring_towers(text_tower, load_visual_tower(Repository(visual), runtime), source);
    loaded.functions.prompt = request.prompt;
    loaded.description.insert(
        {{"visual", visual}, {"frames", source.sampling.name}, {"prompt", request.prompt}});
  } catch (const MetricUnavailable& reason) {
    for (const char* key : video_metric_keys) loaded.unavailable[key] = reason.what();
  }
  return loaded;
}

}  // namespace vtx::commands
