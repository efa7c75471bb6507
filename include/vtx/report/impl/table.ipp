#include <algorithm>
#include <cctype>
#include <format>
#include <string_view>

#include <vtx/core/error.hpp>
#include <vtx/report/table.hpp>

namespace vtx {
namespace detail {

/// Escapes only what Markdown would act on, so that `t2v_r1` and `R&D` stay readable in a terminal.
VTX_INLINE std::string markdown_text(std::string_view text) {
  const auto alphanumeric = [&](std::size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  };
  std::string escaped;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (std::string_view("\\|<[*`~$").contains(letter) ||
        (letter == '_' && !(alphanumeric(at - 1) && alphanumeric(at + 1))) ||
        (letter == '&' && text.substr(at, 34).contains(';'))) {
      escaped += '\\';
    }
    escaped += std::iscntrl(static_cast<unsigned char>(letter)) != 0 ? ' ' : letter;
  }
  return escaped;
}

/// At the start of a line, more is markup: a heading, a quotation or a list.
VTX_INLINE std::string markdown_line(std::string_view text) {
  std::string escaped = markdown_text(text);
  const std::size_t mark = escaped.find_first_not_of(" 0123456789");
  const std::string_view rest = std::string_view(escaped).substr(std::min(mark, escaped.size()));
  if (rest.starts_with(". ") || rest.starts_with(") ") || rest.find_first_of("#>+-") == 0)
    escaped.insert(mark, "\\");
  return escaped;
}

VTX_INLINE std::size_t table_cell_width(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; });
}

}  // namespace detail

VTX_INLINE std::string format_cell(const Json& value) {
  return value.is_string() ? std::string(value.get_string()) : format_json(value);
}

VTX_INLINE std::string format_table(const Table& table) {
  const std::size_t columns = table.columns.size();
  std::vector<std::vector<std::string>> lines{table.columns};
  lines.insert(lines.end(), table.rows.begin(), table.rows.end());
  std::vector<std::size_t> widths(columns, 3);
  for (auto& cells : lines) {
    if (cells.size() > columns) {
      throw Error("table '{}' has {} columns, but a row of {} cells", table.title, columns, cells.size());
    }
    cells.resize(columns);
    for (std::size_t column = 0; column < columns; ++column) {
      cells[column] = detail::markdown_text(cells[column]);
      widths[column] = std::max(widths[column], detail::table_cell_width(cells[column]));
    }
  }
  auto& rule = *lines.emplace(lines.begin() + 1);
  for (const std::size_t width : widths)
    rule.push_back(std::string(width - 1, '-') + (rule.empty() ? '-' : ':'));

  std::string text = table.title.empty() ? "" : std::format("### {}\n\n", detail::markdown_text(table.title));
  for (const auto& cells : lines) {
    for (std::size_t column = 0; column < columns; ++column) {
      const std::string padding(widths[column] - detail::table_cell_width(cells[column]), ' ');
      text += "| " + (column == 0 ? cells[column] + padding : padding + cells[column]) + " ";
    }
    text += "|\n";
  }
  if (!table.notes.empty()) text += '\n';
  for (const std::string& remark : table.notes) text += std::format("- {}\n", detail::markdown_line(remark));
  return text;
}

}  // namespace vtx
