#include <algorithm>
#include <format>

#include <vtx/data/msvd.hpp>
#include <vtx/data/published_name.hpp>

namespace vtx::detail {

VTX_INLINE std::string published_name(const std::vector<CandidateClip>& clips, const DatasetFiles& files) {
  const auto on_msvd_split = [](const CandidateClip& clip) {
    return msvd::split_of(clip.sample.id) == clip.split;
  };
  // Releases of MSVD differ by a few of their 80,800 captions.
  if (clips.size() == msvd::ids().size() && caption_count(clips) / 1000 == 80 &&
      std::ranges::all_of(clips, on_msvd_split)) {
    return files.source == CaptionSource::msvd_indonesian ? "MSVD-Indonesian"
           : files.language == "en"                       ? "MSVD"
                                                          : "";
  }
  if (clips.size() != 10'000 || caption_count(clips) != 200'000 || files.language != "en") return "";
  for (int number = 0; number < 10'000; ++number) {
    const std::string id = std::format("video{}", number);
    const auto clip = std::ranges::lower_bound(
        clips, id, {}, [](const auto& c) -> const std::string& { return c.sample.id; });
    const Split official = number < 6513 ? Split::train : number < 7010 ? Split::validation : Split::test;
    if (clip == clips.end() || clip->sample.id != id || clip->split != official) return "";
  }
  return "MSR-VTT";
}

}  // namespace vtx::detail
