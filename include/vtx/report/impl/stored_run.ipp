#include <algorithm>
#include <format>

#include <vtx/report/stored_run.hpp>

namespace vtx {
namespace detail {

VTX_INLINE StoredRun read_stored_run(const Path& path) {
  const bool is_folder = std::filesystem::is_directory(path);
  const Path file = is_folder ? path / "results.json" : path;
  if (is_folder && !std::filesystem::exists(file)) {
    throw Error("{} has no results.json; name the --out folder of an experiment that has finished",
                path.string());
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

}  // namespace detail

VTX_INLINE std::vector<StoredRun> read_runs(std::span<const Path> paths) {
  std::vector<StoredRun> runs;
  std::vector<std::string> names;
  for (const Path& path : paths) names.push_back(runs.emplace_back(detail::read_stored_run(path)).label);
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (std::ranges::count(names, names[i]) > 1) runs[i].label = paths[i];
  }
  return runs;
}

VTX_INLINE std::vector<ReportRow> report_rows(std::span<const StoredRun> runs) {
  std::vector<ReportRow> rows;
  for (const StoredRun& run : runs) {
    for (const StoredRow& row : run.rows)
      rows.push_back({runs.size() == 1 ? row.name : std::format("{}: {}", run.label, row.name), &run, &row});
  }
  return rows;
}

VTX_INLINE std::vector<std::vector<ReportRow>> group_by_test_data(std::span<const ReportRow> rows) {
  const auto alike = [](const TestClip& a, const TestClip& b) {
    return a.id == b.id && a.captions == b.captions;
  };
  std::vector<std::vector<ReportRow>> groups;
  for (const ReportRow& row : rows) {
    if (row.run->test_clips.empty()) continue;
    const auto group = std::ranges::find_if(groups, [&](const auto& others) {
      return std::ranges::equal(others.front().run->test_clips, row.run->test_clips, alike);
    });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(row);
  }
  return groups;
}

}  // namespace vtx
