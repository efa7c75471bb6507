#include <format>
#include <set>

#include <vtx/core/parallel.hpp>
#include <vtx/core/progress.hpp>
#include <vtx/data/check.hpp>
#include <vtx/media/video.hpp>

namespace vtx {
namespace detail {

VTX_INLINE std::vector<std::int64_t> each_second_and_last(const Timeline& timeline) {
  std::vector<std::int64_t> frames;
  for (std::int64_t frame = 0; frame < timeline.count(); ++frame) {
    const bool is_due = frames.empty() || timeline.times_s[frame] >= timeline.times_s[frames.back()] + 1;
    if (is_due || frame + 1 == timeline.count()) frames.push_back(frame);
  }
  return frames;
}

VTX_INLINE void drop_damaged_clips(std::vector<Sample>& samples, const ClipCheck& check, Progress& progress,
                                   std::vector<std::string>& faults) {
  std::vector<std::string> fault_of(samples.size());
  parallel_for(samples.size(), [&](std::size_t index) {
    try {
      check(samples[index].clip);
    } catch (const Error& error) {
      fault_of[index] = error.what();
    }
    progress.advance();
  });
  std::vector<Sample> sound;
  for (std::size_t index = 0; index < samples.size(); ++index) {
    if (fault_of[index].empty()) {
      sound.push_back(std::move(samples[index]));
    } else {
      faults.push_back(std::move(fault_of[index]));
    }
  }
  samples = std::move(sound);
}

}  // namespace detail

VTX_INLINE void check_every_second(const Clip& clip) {
  read_frames(clip, detail::each_second_and_last, {.size = 8, .filter = Filter::bilinear});
}

VTX_INLINE Dataset check_dataset(const DatasetOptions& options, Problems& problems, const ClipCheck& check) {
  Dataset dataset;
  problems.collect([&] { dataset = load_dataset(options, problems); });
  if (!options.needs_videos) return dataset;
  std::int64_t clips = 0;
  for (const auto& samples : dataset.splits) clips += std::ssize(samples);
  Progress progress("Checking videos", clips, "clips");
  std::vector<std::string> faults;
  for (auto& samples : dataset.splits) detail::drop_damaged_clips(samples, check, progress, faults);
  // The ranges of one damaged file all say the same.
  for (const std::string& fault : std::set(faults.begin(), faults.end()))
    detail::report_video_fault(options, problems, fault);
  if (options.skip_damaged) dataset.skipped_clips += faults.size();
  if (dataset.skipped_clips > 0) dataset.name += std::format(" less {} skipped clips", dataset.skipped_clips);
  return dataset;
}

VTX_INLINE std::string describe_dataset(const Dataset& dataset) {
  std::string text = std::format("{} (language {}, checksum {})\n{:<10}{:>9}{:>10}\n", dataset.name,
                                 dataset.language, dataset.checksum, "Split", "Clips", "Captions");
  for (const Split split : all_splits) {
    text += std::format("{:<10}{:>9}{:>10}\n", name_of(split), dataset[split].size(),
                        count_captions(dataset[split]));
  }
  return text;
}

VTX_INLINE JsonObject dataset_summary(const Dataset& dataset) {
  JsonObject splits;
  std::size_t clips = 0, captions = 0;
  for (const Split split : all_splits) {
    splits[name_of(split)] = {{"clips", dataset[split].size()}, {"captions", count_captions(dataset[split])}};
    clips += dataset[split].size();
    captions += count_captions(dataset[split]);
  }
  return {{"name", dataset.name},
          {"language", dataset.language},
          {"checksum", dataset.checksum},
          {"clips", clips},
          {"captions", captions},
          {"splits", splits},
          {"skipped_clips", dataset.skipped_clips},
          {"missing_videos", to_json(dataset.missing_videos)}};
}

}  // namespace vtx
