#include <algorithm>
#include <charconv>
#include <cmath>
#include <format>
#include <optional>
#include <utility>

#include <boost/algorithm/string/join.hpp>
#include <boost/algorithm/string/predicate.hpp>

#include <vtx/analysis/post_editing.hpp>
#include <vtx/io/csv.hpp>
#include <vtx/io/lines.hpp>
#include <vtx/text/unicode.hpp>
#include <vtx/text/words.hpp>

namespace vtx {
namespace detail {

VTX_INLINE double translation_length_ratio(const Caption& source, const Caption& translation) {
  constexpr double allowance = 5;  // so that "Hi." against "Selamat pagi." is no outlier
  const auto length = [](const Caption& caption) {
    return static_cast<double>(unicode::decode(caption.text).size());
  };
  return (length(translation) + allowance) / (length(source) + allowance);
}

VTX_INLINE bool is_untranslated(const Caption& source, const Caption& translation) {
  return ptb_words(source.text) == ptb_words(translation.text) &&
         std::ranges::any_of(unicode::decode(source.text), unicode::is_letter);
}

VTX_INLINE std::string single_spaced(std::string_view text) {
  return boost::join(whitespace_words(text), " ");
}

VTX_INLINE bool reads_the_same(std::string_view one, std::string_view other) {
  return one == other || unicode::nfc(single_spaced(one)) == unicode::nfc(single_spaced(other));
}

}  // namespace detail

VTX_INLINE void check_parallel(std::span<const Caption> first, std::span<const Caption> second) {
  const auto [one, other] = std::ranges::mismatch(first, second, {}, &Caption::id, &Caption::id);
  if (one != first.end() && other != second.end()) {
    throw Error(
        "the caption files are not parallel: caption {} is of {} in the first, but of {} in the second",
        one - first.begin() + 1, one->id, other->id);
  }
  if (first.size() != second.size()) {
    throw Error("the caption files are not parallel: the first has {} captions, the second {}", first.size(),
                second.size());
  }
}

VTX_INLINE std::vector<std::string_view> flag_translations(std::span<const Caption> sources,
                                                           std::span<const Caption> translations) {
  check_parallel(sources, translations);
  std::vector<std::string_view> flags(sources.size());
  std::vector<double> ratios;
  for (std::size_t at = 0; at < sources.size(); ++at) {
    if (translations[at].text.empty()) {
      flags[at] = "empty";
    } else if (detail::is_untranslated(sources[at], translations[at])) {
      flags[at] = "untranslated";
    } else {
      ratios.push_back(detail::translation_length_ratio(sources[at], translations[at]));
    }
  }
  const auto median = ratios.begin() + std::ssize(ratios) / 2;
  std::ranges::nth_element(ratios, median);
  for (std::size_t at = 0; at < sources.size(); ++at) {
    if (!flags[at].empty()) continue;
    const double relative = detail::translation_length_ratio(sources[at], translations[at]) / *median;
    if (relative > 2 || relative < 0.5) flags[at] = "length";
  }
  return flags;
}

VTX_INLINE void write_translations(const Path& path, std::span<const Caption> translations) {
  if (!boost::iequals(path.extension().string(), ".csv")) {
    if (std::ranges::any_of(translations,
                            [](const Caption& caption) { return caption.start_s || caption.end_s; })) {
      throw Error("{} cannot keep the captions' times; give the output the extension .csv", path.string());
    }
    return write_captions(path, translations);
  }
  const auto time = [](std::optional<double> seconds) { return seconds ? std::format("{}", *seconds) : ""; };
  std::vector<std::vector<std::string>> rows{{"id", "caption", "start", "end", "split", "group"}};
  for (const Caption& caption : translations) {
    rows.push_back(
        {caption.id, caption.text, time(caption.start_s), time(caption.end_s), caption.split, caption.group});
  }
  write_csv(path, rows);
}

VTX_INLINE void export_for_editing(const Path& sheet, std::span<const Caption> sources,
                                   std::span<const Caption> translations) {
  const std::vector<std::string_view> flags = flag_translations(sources, translations);
  std::vector<std::vector<std::string>> rows{{"number", "id", "flag", "source", "machine", "edited"}};
  for (std::size_t at = 0; at < sources.size(); ++at) {
    const std::string& machine = translations[at].text;
    rows.push_back(
        {std::to_string(at + 1), sources[at].id, std::string(flags[at]), sources[at].text, machine, machine});
  }
  write_csv(sheet, rows);
}

// Rows are matched by number and checked by their machine text, because spreadsheets rewrite ids such as 007.
VTX_INLINE std::vector<Caption> import_edits(const Path& sheet, std::span<const Caption> translations) {
  const CsvTable table = read_csv(sheet, {{"number"}, {"machine"}, {"edited"}});
  const auto numbers = table.column({"number"}), machine = table.column({"machine"}),
             edits = table.column({"edited"});
  std::vector<Caption> edited(translations.begin(), translations.end());
  std::vector<int> first_lines(translations.size());
  Problems problems;
  for (const CsvRow& row : table.rows) {
    const auto report = [&](const std::string& fault) {
      problems.add(std::format("{}: {}", file_and_line(sheet, row.line), fault));
    };
    const std::string_view written = trim_blanks(row[numbers]);
    double value = 0;  // pandas writes 1.0
    const char* stop = std::from_chars(written.data(), written.data() + written.size(), value).ptr;
    if (stop != written.data() + written.size() || value != std::floor(value) || value < 1 ||
        value > static_cast<double>(edited.size())) {
      report(std::format("expected a whole number from 1 to {}, found \"{:.40}\"", edited.size(), written));
      continue;
    }
    const auto number = static_cast<std::size_t>(value);
    const std::string& original = translations[number - 1].text;
    const std::string edit = detail::single_spaced(row[edits]);
    if (const int earlier = std::exchange(first_lines[number - 1], row.line); earlier != 0) {
      report(std::format("number {} is also on line {}", number, earlier));
    } else if (row.cells.size() > table.header.cells.size()) {
      report("the row has more cells than the header; put quotes around text that holds the separator");
    } else if (!detail::reads_the_same(row[machine], original)) {
      report(std::format(R"(the machine column has "{:.80}", but translation {} is "{:.80}")", row[machine],
                         number, original));
    } else if (!edit.empty() && !detail::reads_the_same(edit, original)) {
      edited[number - 1].text = edit;
    }
  }
  problems.throw_if_any(sheet.string(),
                        "Change only the edited column, and give the translations that were exported.");
  return edited;
}

}  // namespace vtx
