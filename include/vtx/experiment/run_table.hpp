#pragma once

#include <concepts>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <vtx/core/command_line.hpp>
#include <vtx/experiment/row.hpp>

namespace vtx {

struct TableOptions {
  std::string title;
  /// The Dataset::name on which the rows' published figures were measured.
  std::string published_on = "MSVD-Indonesian";
  /// Writes a dataset into a folder, for when --data is not given.
  Path (*default_data)(const Path&) = nullptr;
  /// How many of each row's test queries or clips to show with the model's answers.
  int examples = 0;
  /// The default of --seeds.
  int seeds = 1;
  /// The keys of the metrics to print, in order; by default all. The JSON has all of them anyway.
  std::vector<std::string> columns = {};
};

/// Parses the experiments' command line, lists every problem with the data and the rows, and then trains each
/// row, prints the table and writes results.json. `program` names the default output folder. The last row is
/// the headline.
void run_rows(const std::string& program, Arguments arguments, const TableOptions& table,
              std::vector<Row> rows);

/// An experiment's whole `main`. Returns the exit code.
template <std::same_as<Row>... Rows>
int run_table(int argc, const char* const* argv, const TableOptions& table, Rows... rows) {
  return run_main(argc, argv, [&](Arguments arguments) {
    run_rows(Path(argv[0]).filename(), arguments, table, {std::move(rows)...});
  });
}

template <std::same_as<Row>... Rows>
int run_table(int argc, const char* const* argv, const char* title, Rows... rows) {
  return run_table(argc, argv, TableOptions{title}, std::move(rows)...);
}

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/experiment/impl/run_table.ipp>
#endif
