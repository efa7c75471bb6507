#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <vtx/core/config.hpp>
#include <vtx/core/json.hpp>
#include <vtx/data/sample.hpp>
#include <vtx/io/files.hpp>
#include <vtx/report/table.hpp>

namespace vtx {

struct RowResult {
  std::string name;
  std::optional<Path> model;
  JsonObject metrics;
  JsonObject details = {};  ///< Kept in results.json, but not printed.
};

/// Creates the folder for a run's output, such that no earlier result is lost. Without `out` it is the
/// first free one of runs/<experiment>, runs/<experiment>-2, … If `out` holds a finished run, its
/// results.json, its report and its rows' folders move into `out`/earlier-1, -2, …; other files stay.
Path claim_output_folder(const std::optional<Path>& out, std::string_view experiment);

/// Writes `folder`/results.json, in which models inside `folder` have relative paths, and the report beside
/// it, and prints the table and the rows' examples. `test` are the clips that the rows' ranks and captions
/// refer to. With `json`, stdout gets {"rows": [{"name", "model", "metrics"}]} and the table goes to stderr.
void publish_results(const Path& folder, const Table& table, std::span<const RowResult> rows,
                     JsonObject run_details, bool json, std::span<const Sample> test = {});

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/report/impl/results.ipp>
#endif
