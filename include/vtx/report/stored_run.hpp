#pragma once

#include <optional>
#include <string>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/report/results.hpp>

namespace vtx {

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

/// `path` is a run's folder or its results.json. The label is the folder's name.
StoredRun read_run(const Path& path);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/report/impl/stored_run.ipp>
#endif
