#pragma once

#include <concepts>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <vtx/core/command_line.hpp>
#include <vtx/experiment/row.hpp>
#include <vtx/experiment/table_options.hpp>

namespace vtx {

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
