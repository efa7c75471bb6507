#include <algorithm>
#include <numeric>
#include <set>

#include <vtx/decoding/search.hpp>
#include <vtx/models/captioner.hpp>

namespace vtx {

VTX_INLINE ClipStreams ClipStreams::select(std::span<const std::int64_t> clips) const {
  ClipStreams chosen;
  for (const Ragged& stream : streams) chosen.streams.push_back(stream.select(clips));
  return chosen;
}

VTX_INLINE std::vector<std::string> Captioner::caption(const ClipStreams& clips) const {
  constexpr int batch_rows = 192;
  const std::int64_t batch_clips = std::max(batch_rows / std::max(beams, 1), 1);
  const at::NoGradGuard no_gradients;
  std::vector<std::string> captions;
  for (std::int64_t first = 0; first < clips.size(); first += batch_clips) {
    std::vector<std::int64_t> batch(std::min(batch_clips, clips.size() - first));
    std::ranges::iota(batch, first);
    for (const auto& found : beam_search(*network().start(clips.select(batch)), rules, beams)) {
      captions.push_back(text_of(found.front().tokens));
    }
  }
  return captions;
}

VTX_INLINE void Captioner::require_unseen(std::span<const Sample> samples) const {
  const std::set<std::string_view> fitted(fitted_ids().begin(), fitted_ids().end());
  const auto seen = [&](const Sample& sample) { return fitted.contains(sample.id); };
  if (const auto first = std::ranges::find_if(samples, seen); first != samples.end()) {
    throw Error("the model's tagger was fitted on the captions of {} of the {} clips to score, such as {}",
                std::ranges::count_if(samples, seen), samples.size(), first->id);
  }
}

}  // namespace vtx
