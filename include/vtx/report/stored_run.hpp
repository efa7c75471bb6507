#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/core/json.hpp>
#include <vtx/io/files.hpp>
#include <vtx/report/table.hpp>

namespace vtx {

inline constexpr int results_format_version = 1;

struct TestClip {
  std::string id, video;
  double start_s = 0;
  std::optional<double> end_s = {};
  std::vector<std::string> captions = {};
};

struct StoredRow {
  std::string name;
  JsonObject metrics = {}, details = {};
};

/// What results.json holds.
struct StoredRun {
  std::string label;  ///< tells it from the other runs of a report
  JsonObject run = {};
  Table table = {};
  std::vector<StoredRow> rows = {};
  std::vector<TestClip> test_clips = {};
};

/// Each path is a run's folder or its results.json. A label is the folder's name, or the path where names
/// are alike.
std::vector<StoredRun> read_runs(std::span<const Path> paths);

/// A row among those of several runs.
struct ReportRow {
  std::string label;
  const StoredRun* run;
  const StoredRow* row;
};

std::vector<ReportRow> report_rows(std::span<const StoredRun> runs);

/// The rows that were tested on clips, in groups that had the same clips and captions.
std::vector<std::vector<ReportRow>> group_by_test_data(std::span<const ReportRow> rows);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/report/impl/stored_run.ipp>
#endif
