#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <format>
#include <ranges>
#include <utility>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/join.hpp>
#include <boost/algorithm/string/replace.hpp>

#include <vtx/core/progress.hpp>
#include <vtx/data/caption_formats.hpp>
#include <vtx/data/captions.hpp>
#include <vtx/data/video_files.hpp>
#include <vtx/io/csv.hpp>
#include <vtx/io/lines.hpp>

namespace vtx {
namespace detail {

VTX_INLINE std::string on_one_line(std::string_view text) {
  std::string joined;
  while (!text.empty()) {
    const std::string_view line = trim_blanks(take_line(text));
    if (!line.empty() && !joined.empty()) joined += ' ';
    joined += line;
  }
  if (joined.contains("\u00A0")) boost::replace_all(joined, "\u00A0", " ");
  return joined;
}

/// "62.5", "62,5", "62.5 s", "1:02.5" or "0:01:02,500".
VTX_INLINE std::optional<double> parse_caption_time(std::string_view written, bool comma_is_decimal) {
  if (written.empty()) return std::nullopt;
  std::string text(trim_blanks(written.substr(0, written.size() - (written.ends_with('s') ? 1 : 0))));
  const std::size_t comma = text.find(',');
  if (!comma_is_decimal && comma <= 3 && text.size() == comma + 4 && text[0] != '0' && !text.contains(':')) {
    throw Error("the time \"{}\" has a decimal comma or a thousands separator; write it with a decimal point",
                written);
  }
  std::ranges::replace(text, ',', '.');
  double seconds = 0;
  int parts = 0;
  bool valid = true;
  for (const auto part : std::views::split(text, ':')) {
    double value = 0;
    const char* last = part.data() + part.size();
    const auto [stop, failure] = std::from_chars(part.data(), last, value);
    valid = valid && failure == std::errc{} && stop == last && value >= 0 && (parts == 0 || value < 60);
    seconds = 60 * seconds + value;
    ++parts;
  }
  if (!valid || parts < 1 || parts > 3 || !std::isfinite(seconds)) {
    throw Error("expected a time in seconds or as h:mm:ss, found \"{:.40}\"", written);
  }
  return std::round(seconds * 1e6) / 1e6;  // so that 1:02.1 and 62.1 are the same clip
}

VTX_INLINE Caption interpret_caption(const RawCaption& entry, bool comma_is_decimal, bool keep_empty) {
  if (!entry.fault.empty()) throw Error("{}", entry.fault);
  if (entry.text.size() > max_caption_bytes) {
    throw Error("a caption of {:.80} has {} bytes, over the limit of {}; check the file's quoting", entry.id,
                entry.text.size(), max_caption_bytes);
  }
  if (entry.text.contains('\0')) throw Error("a caption of {:.80} holds a NUL character", entry.id);
  Caption caption{clip_id(entry.id),
                  composed_text(on_one_line(entry.text)),
                  entry.line,
                  parse_caption_time(entry.start, comma_is_decimal),
                  parse_caption_time(entry.end, comma_is_decimal),
                  entry.split,
                  entry.group};
  if (caption.id.empty()) throw Error("the caption \"{:.80}\" has no id", caption.text);
  if (caption.text.empty() && !keep_empty) throw Error("{:.80} has an empty caption", caption.id);
  if (caption.end_s && *caption.end_s <= caption.start_s.value_or(0)) {
    throw Error("{} ends at {} s, which is not after its start at {} s", caption.id, *caption.end_s,
                caption.start_s.value_or(0));
  }
  return caption;
}

VTX_INLINE std::set<std::string> languages_among(const RawCaptions& found) {
  std::set<std::string> names, codes;
  for (const RawCaption& entry : found.entries) {
    if (!entry.language.empty() && entry.fault.empty()) names.insert(entry.language);
  }
  for (const std::string& name : names) codes.insert(language_code(name));
  return codes;
}

// Rows that name no language belong to every one.
VTX_INLINE void keep_language(RawCaptions& found, const Path& path, const std::string& wanted) {
  const std::set<std::string> languages = languages_among(found);
  if (languages.empty() || (wanted.empty() && languages.size() == 1)) return;
  const std::string code = language_code(wanted);
  if (!languages.contains(code)) {
    throw Error("{} has captions in {}; choose one with --language", path.string(),
                boost::join(languages, ", "));
  }
  const std::size_t others = std::erase_if(found.entries, [&](const RawCaption& entry) {
    return !entry.language.empty() && entry.fault.empty() && language_code(entry.language) != code;
  });
  if (others > 0) note("{}: left out {} captions in languages other than {}", path.string(), others, code);
}

}  // namespace detail

VTX_INLINE std::vector<Caption> read_captions(const Path& path, Problems& problems,
                                              const CaptionOptions& options) {
  detail::RawCaptions found;
  try {
    found = detail::parse_caption_file(path);
    detail::keep_language(found, path, options.language);
    if (found.has_known_gaps) {
      const std::size_t gaps =
          std::erase_if(found.entries, [](const auto& entry) { return entry.text.empty(); });
      if (gaps > 0) note("{}: left out {} rows without a description", path.string(), gaps);
    }
    if (found.entries.empty()) throw Error("{} has no captions", path.string());
  } catch (const Error& error) {
    problems.add(error.what());
    return {};
  }
  std::vector<Caption> captions;
  captions.reserve(found.entries.size());
  for (const detail::RawCaption& entry : found.entries) {
    try {
      captions.push_back(detail::interpret_caption(entry, found.comma_is_decimal, options.keep_empty));
    } catch (const Error& error) {
      problems.add(std::format("{}: {}", file_and_line(path, entry.line), error.what()));
    }
  }
  return captions;
}

VTX_INLINE std::vector<Caption> read_captions(const Path& path, const CaptionOptions& options) {
  Problems problems;
  std::vector<Caption> captions = read_captions(path, problems, options);
  problems.throw_if_any(path.string());
  return captions;
}

VTX_INLINE std::set<std::string> caption_languages(const Path& path) {
  return detail::languages_among(detail::parse_caption_file(path));
}

VTX_INLINE std::string language_code(std::string_view name) {
  static const std::map<std::string, std::string> codes{{"arabic", "ar"},     {"bahasa indonesia", "id"},
                                                        {"chinese", "zh"},    {"dutch", "nl"},
                                                        {"english", "en"},    {"french", "fr"},
                                                        {"german", "de"},     {"hindi", "hi"},
                                                        {"indonesia", "id"},  {"indonesian", "id"},
                                                        {"inggris", "en"},    {"italian", "it"},
                                                        {"japanese", "ja"},   {"javanese", "jv"},
                                                        {"korean", "ko"},     {"malay", "ms"},
                                                        {"portuguese", "pt"}, {"romanian", "ro"},
                                                        {"russian", "ru"},    {"spanish", "es"},
                                                        {"sundanese", "su"},  {"tamil", "ta"},
                                                        {"thai", "th"},       {"turkish", "tr"},
                                                        {"vietnamese", "vi"}};
  const std::string lower = boost::to_lower_copy(std::string(trim_blanks(name)), std::locale::classic());
  const auto found = codes.find(lower);
  return found == codes.end() ? lower : found->second;
}

VTX_INLINE void write_captions(const Path& path, std::span<const Caption> captions) {
  const bool spaced = std::ranges::any_of(captions, [](const Caption& caption) {
    return caption.id.contains(' ') || caption.text.contains('\t');
  });
  std::string text;
  for (const Caption& caption : captions) {
    text += caption.id + (spaced ? '\t' : ' ') + detail::on_one_line(caption.text) + '\n';
  }
  write_atomically(path, text);
}

VTX_INLINE std::map<std::string, std::vector<std::string>> group_by_id(std::span<const Caption> captions) {
  std::map<std::string, std::vector<std::string>> groups;
  for (const Caption& caption : captions) groups[caption.id].push_back(caption.text);
  return groups;
}

VTX_INLINE std::vector<ListedId> read_id_list(const Path& path) {
  const std::string text = read_text(path);
  std::vector<ListedId> ids;
  const auto add = [&](std::string_view written, int line) {
    // What a spreadsheet puts around the cells of a single column.
    written = trim_blanks(
        written.substr(0, trim_blanks(written).empty() ? 0 : written.find_last_not_of(",; \t") + 1));
    if (written.size() > 1 && written.starts_with('"') && written.ends_with('"')) {
      written = written.substr(1, written.size() - 2);
    }
    if (!written.empty() && written != "#" && !written.starts_with("# "))
      ids.push_back({clip_id(written), line});
  };
  if (const auto table = parse_csv(text, path, {detail::id_column_names()})) {
    const auto column = table->column(detail::id_column_names());
    for (const CsvRow& row : table->rows) add(row[column], row.line);
  } else {
    std::string_view rest = text;
    for (int line = 1; !rest.empty(); ++line) add(take_line(rest), line);
  }
  return ids;
}

VTX_INLINE std::vector<std::string> read_ids(const Path& path) {
  std::vector<std::string> ids;
  for (ListedId& listed : read_id_list(path)) ids.push_back(std::move(listed.id));
  return ids;
}

}  // namespace vtx
