#include <algorithm>
#include <format>
#include <vector>

#include <vtx/report/html.hpp>
#include <vtx/report/svg.hpp>

namespace vtx {
namespace detail {

inline constexpr std::string_view report_style = R"css(
:root { color-scheme: light dark; --page: #f6f7f9; --card: #fff; --ink: #1b2330; --faint: #5d6878; --line: #e0e4ea;
  --accent: #5b4be0; --right: #12784a; --wrong: #b83a2e }
@media (prefers-color-scheme: dark) { :root { --page: #12161c; --card: #1b212a; --ink: #e5e9ef; --faint: #98a3b3;
  --line: #2e3743; --accent: #a79dff; --right: #4cc48c; --wrong: #f08478 } }
* { box-sizing: border-box; print-color-adjust: exact }
body { font: 15px/1.5 Inter, system-ui, sans-serif; color: var(--ink); background: var(--page); max-width: 1200px;
  margin: 0 auto; padding: 32px 16px 64px; overflow-wrap: break-word }
h1 { font-size: clamp(22px, 4vw, 30px); line-height: 1.2; margin: 0 0 8px }
h2 { font-size: 20px; margin: 44px 0 8px }
h3 { font-size: 15px; margin: 0 0 10px }
h4 { font-size: 13px; margin: 0 0 6px }
p { margin: 0 0 12px }
img { max-width: 100% }
nav { display: flex; flex-wrap: wrap; gap: 4px 20px }
a { color: var(--accent); text-decoration: none }
summary { cursor: pointer; color: var(--accent) }
.faint, .notes { color: var(--faint); font-size: 13px; font-weight: 400 }
.notes { margin: 10px 0 0; padding: 0; list-style: none }
.card { background: var(--card); border: 1px solid var(--line); border-radius: 10px; padding: 16px; margin: 12px 0;
  break-inside: avoid }
.columns { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(100%, 330px), 1fr)); gap: 16px 28px }
.columns > * { min-width: 0 }
/* The shade at the right edge is covered once there is no more to scroll to. */
.scroll { overflow-x: auto; background: linear-gradient(var(--card) 0 0) right / 28px 100% no-repeat local,
  linear-gradient(to left, var(--line), transparent) right / 28px 100% no-repeat }
table { border-collapse: collapse; min-width: 100%; font-size: 14px; font-variant-numeric: tabular-nums }
th, td { padding: 7px 8px; text-align: start; vertical-align: baseline; border-bottom: 1px solid var(--line) }
tr:last-child td { border-bottom: 0 }
th { color: var(--faint); font-size: 12px; font-weight: 600; vertical-align: bottom }
tr > :first-child { padding-left: 0; position: sticky; left: 0; background: var(--card); min-width: 7em }
td { min-width: 8em }
.number { text-align: end; min-width: 0; white-space: nowrap }
.bold { font-weight: 700 }
)css";

VTX_INLINE bool is_number_column(const Table& table, std::size_t column) {
  const auto is_word_letter = [](char c) { return c >= 'A' && c <= 'z' && c != 'e'; };  // 3e-04 is a number
  return column > 0 && std::ranges::all_of(table.rows, [&](const std::vector<std::string>& cells) {
           return column >= cells.size() || std::ranges::none_of(cells[column], is_word_letter);
         });
}

}  // namespace detail

VTX_INLINE std::string html_page(std::string_view title, std::string_view body, std::string_view style) {
  return std::format(
      "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n<meta name=viewport "
      "content=\"width=device-width\">\n"
      "<title>{}</title>\n<style>{}{}</style>\n{}{}</html>\n",
      escape_markup(title), detail::report_style, style, html_text("h1", title), body);
}

VTX_INLINE std::string html_text(std::string_view tag, std::string_view text, std::string_view classes) {
  return std::format("<{0} dir=auto{1}>{2}</{0}>", tag,
                     classes.empty() ? "" : std::format(" class=\"{}\"", classes), escape_markup(text));
}

VTX_INLINE std::string html_table(const Table& table, const TableCells& bold) {
  std::string html = "<div class=card>" + (table.title.empty() ? "" : html_text("h3", table.title));
  html += "<div class=scroll><table>\n<tr>";
  std::vector<std::string> classes;
  for (const std::string& heading : table.columns) {
    classes.emplace_back(detail::is_number_column(table, classes.size()) ? "number" : "");
    html += html_text("th", heading, classes.back());
  }
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    html += "</tr>\n<tr>";
    for (std::size_t column = 0; column < classes.size(); ++column) {
      html += html_text("td", column < table.rows[row].size() ? table.rows[row][column] : "",
                        classes[column] + (bold.contains({row, column}) ? " bold" : ""));
    }
  }
  html += "</tr>\n</table></div>";
  if (!table.notes.empty()) {
    html += "<ul class=notes>";
    for (const std::string& remark : table.notes) html += html_text("li", remark);
    html += "</ul>";
  }
  return html + "</div>\n";
}

}  // namespace vtx
