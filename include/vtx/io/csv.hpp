#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/io/files.hpp>

namespace vtx {

/// The header must be among this many first lines; what stands above it is a title.
inline constexpr int max_csv_title_lines = 50;
inline constexpr std::size_t max_csv_columns = 16'384;

/// The names that one column may have, the preferred first, each spelt as `column_key` gives it.
using ColumnNames = std::vector<std::string_view>;

/// "Video_ID" and "video id" give "videoid"; "Start (s)" gives "start".
std::string column_key(std::string_view heading);

struct CsvRow {
  int line = 0;                    ///< where the row starts
  std::vector<std::string> cells;  ///< without the empty ones at its end
  std::size_t width = 0;           ///< with them

  /// Empty where the table or this row lacks the column.
  std::string_view operator[](std::optional<std::size_t> column) const {
    return column && *column < cells.size() ? std::string_view(cells[*column]) : "";
  }
};

struct CsvTable {
  char separator = ',';
  CsvRow header;
  std::vector<CsvRow> rows;  ///< without empty rows and repetitions of the header

  std::optional<std::size_t> column(const ColumnNames& names) const;
};

/// The table under the first line that names every `required` column, or nothing if no line does. That line
/// also settles the separator: comma, semicolon or tab. Quoted cells may hold line breaks.
std::optional<CsvTable> parse_csv(std::string_view text, const Path& source,
                                  const std::vector<ColumnNames>& required);

/// As `parse_csv`, but a missing header is an error.
///
///     const CsvTable table = read_csv(path, {{"id"}, {"caption", "text"}});
///     const auto id = table.column({"id"});
///     for (const CsvRow& row : table.rows) use(row.line, row[id]);
CsvTable read_csv(const Path& path, const std::vector<ColumnNames>& required);

/// For spreadsheets: UTF-8 with a byte-order mark, and an apostrophe before a cell that would be run as a
/// formula. Reading removes it again.
void write_csv(const Path& path, std::span<const std::vector<std::string>> rows);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/io/impl/csv.ipp>
#endif
