#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include <vtx/core/config.hpp>
#include <vtx/report/table.hpp>

namespace vtx {

/// A whole page in the reports' style, with no script. `title` is text; `body` and `style` go in as they are.
std::string html_page(std::string_view title, std::string_view body, std::string_view style = "");

/// <tag>text</tag>, in which the text stays text.
std::string html_text(std::string_view tag, std::string_view text, std::string_view classes = "");

/// By row and column.
using TableCells = std::set<std::pair<std::size_t, std::size_t>>;

/// With its title and notes. A table that is too wide scrolls by itself.
std::string html_table(const Table& table, const TableCells& bold = {});

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/report/impl/html.ipp>
#endif
