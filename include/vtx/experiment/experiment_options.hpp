#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <vtx/core/command_line.hpp>
#include <vtx/experiment/row.hpp>
#include <vtx/experiment/table_options.hpp>

namespace vtx::detail {

/// The command line that all tables share.
struct ExperimentOptions {
  DatasetOptions data;
  std::vector<Path> train;  ///< beyond `data`
  Path test, init;
  RuntimeOptions runtime;
  InputSources sources;
  std::optional<Path> out;
  std::string visual, text, frames, rows;
  std::vector<std::string> assignments;
  std::uint64_t seed = 0;
  int seeds = 1;
  std::optional<std::int64_t> checkpoint_every;
  bool json = false;
};

/// Refuses what the table's rows cannot take, and leaves in `rows` those that were asked for.
ExperimentOptions parse_experiment(const std::string& program, Arguments arguments, const TableOptions& table,
                                   std::vector<Row>& rows);

/// "ViT-B/16" gives "vit-b-16": a folder's name.
std::string row_slug(std::string_view name);

}  // namespace vtx::detail

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/experiment/impl/experiment_options.ipp>
#endif
