#include <vtx/report/stored_run.hpp>

namespace vtx {

VTX_INLINE StoredRun read_run(const Path& path) {
  const bool is_folder = std::filesystem::is_directory(path);
  const Path file = is_folder ? path / "results.json" : path;
  if (is_folder && !std::filesystem::exists(file)) {
    throw Error("{} has no results.json; name the --out folder of an experiment that has finished", path.string());
  }
  const Json json = read_json(file);
  try {
    if (const int found = member<int>(json, "format_version"); found != results_format_version)
      throw Error("it has format version {}, and this vtx reads version {}", found, results_format_version);
    auto run = from_json<StoredRun>(json, "the file");
    for (const TestClip& clip : run.test_clips) {
      if (clip.captions.empty()) throw Error("the test clip {} has no captions", clip.id);
    }
    run.label = std::filesystem::absolute(file).lexically_normal().parent_path().filename();
    return run;
  } catch (const Error& failure) {
    throw Error("{} is not an experiment's results: {}", file.string(), failure.what());
  }
}

}  // namespace vtx
