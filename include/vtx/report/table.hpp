#pragma once

#include <string>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/core/json.hpp>

namespace vtx {

/// Plain text throughout: nothing in a table is read as markup.
struct Table {
  std::string title;
  std::vector<std::string> columns;
  std::vector<std::vector<std::string>> rows;  ///< A short row ends in empty cells.
  std::vector<std::string> notes;
};

/// Text as it is, and anything else as JSON.
std::string format_cell(const Json& value);

/// Markdown that also lines up in a terminal: the first column to the left, the others to the right.
std::string format_table(const Table& table);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/report/impl/table.ipp>
#endif
