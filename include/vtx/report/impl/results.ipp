#include <filesystem>
#include <format>
#include <iostream>
#include <utility>
#include <vector>

#include <vtx/core/progress.hpp>
#include <vtx/report/results.hpp>
#include <vtx/report/run_report.hpp>
#include <vtx/report/source_commit.hpp>
#include <vtx/report/stored_run.hpp>

namespace vtx {
namespace detail {

/// Creating a folder is atomic, so two runs that start together get different ones.
template <class Name>
Path create_first_free_folder(const Path& parent, Name name) {
  std::filesystem::create_directories(parent);
  for (int number = 1;; ++number) {
    const Path folder = parent / name(number);
    if (!std::filesystem::exists(folder) && std::filesystem::create_directory(folder)) return folder;
  }
}

VTX_INLINE bool stays_inside_folder(const Path& path) {
  return !path.empty() && path.is_relative() && *path.begin() != ".." && *path.begin() != ".";
}

VTX_INLINE void set_results_aside(const Path& folder) {
  std::vector<Path> entries;
  for (const Json& row : member_or(read_json(folder / "results.json"), "rows", JsonArray{})) {
    const Path model = Path(member_or<std::string>(row, "model", "")).lexically_normal();
    if (stays_inside_folder(model)) entries.push_back(*model.begin());
  }
  entries.emplace_back("report.html");
  entries.emplace_back("results.json");  // last, so that an interrupted move is taken up again
  const Path aside = create_first_free_folder(folder, [](int n) { return std::format("earlier-{}", n); });
  for (const Path& entry : entries) {
    if (std::filesystem::exists(folder / entry)) std::filesystem::rename(folder / entry, aside / entry);
  }
  note("{} held earlier results; they are now in {}", folder.string(), aside.string());
}

}  // namespace detail

VTX_INLINE Path claim_output_folder(const std::optional<Path>& out, std::string_view experiment) {
  if (!out) {
    return detail::create_first_free_folder("runs", [&](int number) {
      return number == 1 ? std::string(experiment) : std::format("{}-{}", experiment, number);
    });
  }
  std::filesystem::create_directories(*out);
  if (std::filesystem::exists(*out / "results.json")) detail::set_results_aside(*out);
  return *out;
}

VTX_INLINE void publish_results(const Path& folder, const Table& table, std::span<const RowResult> rows,
                                JsonObject run_details, bool json, std::span<const Sample> test) {
  JsonArray printed, stored;
  for (const RowResult& row : rows) {
    JsonObject entry{{"name", row.name}, {"model", nullptr}, {"metrics", row.metrics}};
    if (row.model) entry["model"] = std::filesystem::absolute(*row.model).lexically_normal().string();
    printed.emplace_back(entry);
    if (row.model) {
      const Path relative = std::filesystem::relative(*row.model, folder);
      if (detail::stays_inside_folder(relative)) entry["model"] = relative.string();
    }
    entry["details"] = row.details;
    stored.emplace_back(std::move(entry));
  }
  if (const auto commit = source_commit()) {
    run_details["commit"] = commit->name;
    run_details["dirty"] = commit->dirty;
  }
  std::vector<TestClip> clips;
  for (const auto& [id, clip, captions] : test) {
    clips.push_back({id, clip.path.empty() ? "" : std::filesystem::absolute(clip.path).string(), clip.start_s,
                     clip.end_s, captions});
  }
  write_json(folder / "results.json", JsonObject{{"format_version", results_format_version},
                                                 {"vtx_version", version},
                                                 {"run", std::move(run_details)},
                                                 {"table", to_json(table)},
                                                 {"rows", std::move(stored)},
                                                 {"test_clips", to_json(clips)}});
  std::ostream& for_reading = json ? std::cerr : std::cout;
  for_reading << format_table(table);
  if (json) std::cout << format_json(JsonObject{{"rows", std::move(printed)}}) << '\n';
  for (const RowResult& row : rows) {
    for (const auto& line : member_or<std::vector<std::string>>(row.details, "examples", {}))
      for_reading << (line.starts_with(' ') ? "" : "\n") << line << '\n';
  }
  std::cout.flush();
  note("\nResults are in {}", (folder / "results.json").string());
  try {
    write_report(folder / "report.html", read_runs({&folder, 1}), {.pictures_s = 3});
    note("The report is {}", (folder / "report.html").string());
  } catch (const Error& failure) {
    note("warning: the results are safe, but their report was not written: {}", failure.what());
  }
}

}  // namespace vtx
