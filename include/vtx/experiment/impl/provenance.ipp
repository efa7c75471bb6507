#include <algorithm>
#include <iterator>
#include <ranges>
#include <set>
#include <vector>

#include <vtx/data/check.hpp>
#include <vtx/data/dataset_files.hpp>
#include <vtx/experiment/provenance.hpp>
#include <vtx/io/hash.hpp>

namespace vtx::detail {

VTX_INLINE JsonObject run_configuration(const std::string& program, const ExperimentOptions& options,
                                        const Dataset& dataset, Runtime runtime) {
  JsonObject run{{"program", program},
                 {"dataset", dataset_summary(dataset)},
                 {"seed", options.seed},
                 {"device", c10::Device(runtime.device.type()).str()},
                 {"precision", name_of(runtime.precision)},
                 {"merges_tokens", runtime.merges_tokens}};
  const InputSources& sources = options.sources;
  const JsonObject chosen{{"visual", options.visual},
                          {"text", options.text},
                          {"frames", options.frames},
                          {"init", to_json(options.init)},
                          {"motion", sources.motion},
                          {"visual_features", to_json(sources.visual_features)},
                          {"semantic_features", to_json(sources.semantic_features)},
                          {"word_vectors", to_json(sources.word_vectors)}};
  for (const auto& entry : chosen) {
    if (entry.value() != "" && entry.value() != JsonArray()) run.insert(entry);
  }
  return run;
}

VTX_INLINE std::string inputs_identity(const ExperimentOptions& options, const Dataset& dataset) {
  const InputSources& sources = options.sources;
  std::vector<Path> named{options.init, sources.motion, sources.word_vectors};
  for (const std::string& assignment : options.assignments) {
    const Path value = assignment.substr(assignment.find('=') + 1);
    if (std::error_code no_path; is_regular_file(value, no_path)) named.push_back(value);
  }
  for (const std::string& list : {options.visual, options.text}) {
    for (const auto name : std::views::split(list, ',')) named.emplace_back(std::string_view(name));
  }
  std::vector<Path> datasets = options.train;
  datasets.insert(datasets.end(), {options.data.folder, options.test});
  std::erase(datasets, Path());
  for (const Path& folder : datasets) {
    for (const std::string& language : dataset_languages(folder)) {
      if (language != dataset.language)
        std::ranges::copy(find_dataset_files(folder, language).captions, std::back_inserter(named));
    }
  }
  for (const auto* list : {&sources.visual_features, &sources.semantic_features})
    named.insert(named.end(), list->begin(), list->end());

  std::set<Path> files{"/proc/self/exe"};
  for (const Path& path : named) {
    if (is_regular_file(path)) files.insert(path);
    if (!is_directory(path)) continue;  // a hub name
    for (const auto& entry : std::filesystem::recursive_directory_iterator(path)) {
      if (entry.is_regular_file()) files.insert(entry);
    }
  }
  std::string parts = dataset.checksum;
  for (const Path& file : files) parts += fingerprint(file_identity(file));
  for (const auto& samples : dataset.splits) {
    for (const Sample& sample : samples) {
      if (options.data.needs_videos) parts += fingerprint(file_identity(sample.clip.path));
    }
  }
  return fingerprint(parts);
}

}  // namespace vtx::detail
