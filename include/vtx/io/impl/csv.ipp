#include <algorithm>
#include <format>
#include <utility>

#include <boost/algorithm/string/replace.hpp>

#include <vtx/core/error.hpp>
#include <vtx/io/csv.hpp>
#include <vtx/io/lines.hpp>

namespace vtx {
namespace detail {

// Leading apostrophes are looked past, so that adding one more can always be undone.
VTX_INLINE bool resembles_formula(std::string_view cell) {
  const std::size_t first = cell.find_first_not_of("' \t\r\n");
  return first != std::string_view::npos && std::string_view("=+-@").contains(cell[first]);
}

class CsvScanner {
 public:
  enum class Fault { none, open_quote, too_wide };

  CsvScanner(std::string_view text, char separator, int line)
      : rest_(text), separator_(separator), line_(line) {}

  bool done() const { return rest_.empty(); }
  Fault fault() const { return fault_; }

  CsvRow next_row() {
    CsvRow row{line_, {}};
    for (bool more = true; more && fault_ == Fault::none;) {
      std::string cell = next_cell();
      if (cell.starts_with('\'') && resembles_formula(cell)) cell.erase(0, 1);
      row.cells.push_back(std::move(cell));
      if (row.cells.size() > max_csv_columns) fault_ = Fault::too_wide;
      more = rest_.starts_with(separator_);
      if (more) rest_.remove_prefix(1);
    }
    take_line(rest_);
    ++line_;
    row.width = row.cells.size();
    while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
    return row;
  }

 private:
  bool ends_cell(char letter) const { return letter == separator_ || letter == '\n' || letter == '\r'; }

  std::string_view take_unquoted(std::string_view& text) const {
    const std::string_view cell(text.begin(),
                                std::ranges::find_if(text, [&](char c) { return ends_cell(c); }));
    text.remove_prefix(cell.size());
    return trim_blanks(cell);
  }

  std::string next_cell() {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    if (rest_.starts_with('"')) {
      std::size_t close = rest_.find('"', 1);
      while (close != std::string_view::npos && rest_.substr(close).starts_with("\"\"")) {
        close = rest_.find('"', close + 2);
      }
      const bool closed = close != std::string_view::npos;
      std::string_view inside = rest_.substr(1, close - 1);
      std::string_view after = closed ? rest_.substr(close + 1) : "";
      if (closed && take_unquoted(after).empty()) {
        std::string cell = boost::replace_all_copy(std::string(inside), "\"\"", "\"");
        for (std::string_view lines = rest_.substr(0, close + 1); take_line(lines), !lines.empty();) ++line_;
        rest_ = after;
        return cell;
      }
      // The quote is part of the text, as in `"Halo" katanya`. Tab-separated files rarely quote at all.
      const bool closed_on_its_line = closed && inside.find_first_of("\r\n") == std::string_view::npos;
      if (!closed_on_its_line && separator_ != '\t') fault_ = Fault::open_quote;
    }
    return std::string(take_unquoted(rest_));
  }

  std::string_view rest_;
  char separator_;
  int line_;
  Fault fault_ = Fault::none;
};

VTX_INLINE std::string csv_cell(std::string cell) {
  if (resembles_formula(cell)) cell.insert(0, "'");
  if (cell.find_first_of("\",;\t\r\n") == std::string::npos && trim_blanks(cell) == cell) return cell;
  return '"' + boost::replace_all_copy(cell, "\"", "\"\"") + '"';
}

}  // namespace detail

VTX_INLINE std::string column_key(std::string_view heading) {
  std::string key;
  for (const char letter : trim_blanks(heading.substr(0, heading.find_first_of("([")))) {
    if (std::string_view(" _-:*\r\n").contains(letter)) continue;
    key += letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  }
  return key;
}

VTX_INLINE std::optional<std::size_t> CsvTable::column(const ColumnNames& names) const {
  std::vector<std::string> keys(header.cells.size());
  std::ranges::transform(header.cells, keys.begin(), column_key);
  for (const std::string_view name : names) {
    if (const auto found = std::ranges::find(keys, name); found != keys.end()) return found - keys.begin();
  }
  return std::nullopt;
}

VTX_INLINE std::optional<CsvTable> parse_csv(std::string_view text, const Path& source,
                                             const std::vector<ColumnNames>& required) {
  using Fault = detail::CsvScanner::Fault;
  for (int line = 1; line <= max_csv_title_lines && !text.empty(); ++line, take_line(text)) {
    // A heading with a line break in it is rare, but an open quote must not be followed through the file.
    const std::string_view head = text.substr(0, std::size_t{1} << 20U);
    std::optional<CsvTable> table;
    for (const char separator : {'\t', ';', ','}) {
      CsvTable candidate{separator, detail::CsvScanner(head, separator, line).next_row(), {}};
      const bool complete = std::ranges::all_of(
          required, [&](const ColumnNames& names) { return candidate.column(names).has_value(); });
      if (complete && (!table || candidate.header.cells.size() > table->header.cells.size())) {
        table = std::move(candidate);
      }
    }
    if (!table) continue;

    for (detail::CsvScanner scanner(text, table->separator, line); !scanner.done();) {
      CsvRow row = scanner.next_row();
      if (scanner.fault() == Fault::open_quote) {
        throw Error("{}: a quoted cell is never closed; add the closing \", and double any \" inside it",
                    file_and_line(source, row.line));
      }
      if (scanner.fault() == Fault::too_wide) {
        throw Error("{}: over the limit of {} columns", file_and_line(source, row.line), max_csv_columns);
      }
      if (!row.cells.empty() && row.cells != table->header.cells) table->rows.push_back(std::move(row));
    }
    return table;
  }
  return std::nullopt;
}

VTX_INLINE CsvTable read_csv(const Path& path, const std::vector<ColumnNames>& required) {
  if (auto table = parse_csv(read_text(path), path, required)) return *std::move(table);
  std::string expected;
  for (const ColumnNames& names : required)
    expected += std::format("{}{}", expected.empty() ? "" : ", ", names.front());
  throw Error("{}: no header row with the columns {}", path.string(), expected);
}

VTX_INLINE void write_csv(const Path& path, std::span<const std::vector<std::string>> rows) {
  std::string text = "\uFEFF";
  for (const auto& row : rows) {
    for (const char* separator = ""; const std::string& cell : row) {
      text += std::exchange(separator, ",") + detail::csv_cell(cell);
    }
    text += "\r\n";
  }
  write_atomically(path, text);
}

}  // namespace vtx
