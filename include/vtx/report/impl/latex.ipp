#include <algorithm>
#include <format>
#include <map>
#include <string_view>
#include <vector>

#include <boost/algorithm/string/replace.hpp>

#include <vtx/report/latex.hpp>

namespace vtx {
namespace detail {

VTX_INLINE std::string latex_text(std::string_view text) {
  static const std::map<char, std::string_view> named{
      {'\\', "backslash"}, {'^', "asciicircum"}, {'~', "asciitilde"}, {'<', "less"},
      {'>', "greater"},    {'|', "bar"},         {'`', "asciigrave"}, {'\'', "quotesingle"}};
  std::string escaped;
  for (const char letter : text) {
    if (const auto name = named.find(letter); name != named.end()) {
      escaped += std::format("\\text{}{{}}", name->second);
    } else if (letter == '"') {
      escaped += R"(\texttt{\char34})";  // the default text font has none
    } else if (std::string_view("#$%&_{}").contains(letter)) {
      escaped += {'\\', letter};
    } else if (letter == '[' || letter == '*' || (letter == '-' && escaped.ends_with('-'))) {
      escaped += {'{', '}', letter};  // no argument of the line break before it, and no dash
    } else {
      escaped += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
    }
  }
  return boost::replace_all_copy(escaped, "±", R"($\pm$)");
}

}  // namespace detail

VTX_INLINE std::string format_latex(const Table& table) {
  const std::size_t columns = std::max(table.columns.size(), 1UZ);
  const auto line = [&](std::vector<std::string> cells) {
    cells.resize(columns);
    std::string text = "    " + detail::latex_text(cells[0]);
    for (std::size_t i = 1; i < columns; ++i) text += " & " + detail::latex_text(cells[i]);
    return text + " \\\\\n";
  };
  std::string caption = table.title + ".";
  for (const std::string& remark : table.notes) caption += " " + remark;
  std::string text =
      std::format("\\begin{{table}}\n  \\centering\n  \\caption{{{}}}\n  \\begin{{tabular}}{{l{}}}\n",
                  detail::latex_text(caption), std::string(columns - 1, 'r'));
  text += "    \\toprule\n" + line(table.columns) + "    \\midrule\n";
  for (const auto& cells : table.rows) text += line(cells);
  return text + "    \\bottomrule\n  \\end{tabular}\n\\end{table}\n";
}

}  // namespace vtx
