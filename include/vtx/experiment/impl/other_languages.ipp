#include <map>
#include <tuple>
#include <utility>

#include <vtx/data/captions.hpp>
#include <vtx/data/dataset_files.hpp>
#include <vtx/experiment/other_languages.hpp>

namespace vtx {

VTX_INLINE std::vector<Sample> captioned_in(const RowContext& context, const std::string& language,
                                            std::span<const Sample> samples) {
  std::vector<Sample> translated(samples.begin(), samples.end());
  if (language_code(language) == context.dataset.language) return translated;

  // Ids may be renamed when datasets are combined, so they count only where features stand in for the videos.
  const auto key_of = [](const Sample& sample) {
    const auto& [path, start_s, end_s] = sample.clip;
    return std::tuple(path.empty() ? sample.id : path.string(), start_s, end_s);
  };
  std::map<decltype(key_of(Sample())), std::vector<std::string>> captions;
  std::vector<Path> folders = context.other_data_folders;
  folders.push_back(context.data_folder);
  for (const Path& folder : folders) {
    if (!detail::dataset_languages(folder).contains(language_code(language))) continue;
    Problems of_other_clips;  // the row's own were checked
    const Dataset other =
        load_dataset({.folder = folder, .language = language, .needs_videos = false}, of_other_clips);
    for (const auto& split : other.splits) {
      for (const Sample& sample : split) captions[key_of(sample)] = sample.captions;
    }
  }
  for (Sample& sample : translated) sample.captions = captions[key_of(sample)];
  return translated;
}

}  // namespace vtx
