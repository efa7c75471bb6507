#include <algorithm>
#include <format>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/tokenizer.hpp>

#include <vtx/core/error.hpp>
#include <vtx/core/json.hpp>
#include <vtx/core/progress.hpp>
#include <vtx/data/caption_formats.hpp>
#include <vtx/data/video_files.hpp>
#include <vtx/io/lines.hpp>
#include <vtx/text/unicode.hpp>

namespace vtx::detail {

// A bare "id" comes last: beside a video column it numbers the rows.
VTX_INLINE const ColumnNames& id_column_names() {
  static const ColumnNames names{"videoid",   "idvideo",   "video",    "videoname", "videofile", "videopath",
                                 "namavideo", "filename",  "file",     "filepath",  "path",      "namafile",
                                 "berkas",    "clipid",    "clipname", "clip",      "klip",      "vid",
                                 "imageid",   "imagename", "image",    "id"};
  return names;
}

VTX_INLINE const ColumnNames& text_column_names() {
  static const ColumnNames names{"caption",     "captions",   "caption1",   "sentence",  "sentences",
                                 "description", "text",       "hypothesis", "reference", "prediction",
                                 "takarir",     "keterangan", "deskripsi",  "kalimat",   "teks"};
  return names;
}

VTX_INLINE std::string composed_text(std::string text) {
  try {
    return unicode::is_ascii(text) ? std::move(text) : unicode::nfc(text);
  } catch (const Error&) {
    return text;  // a file name that is not UTF-8, or a build without the UNICODE component
  }
}

VTX_INLINE void set_caption_field(RawCaption& entry, std::string RawCaption::* field,
                                  std::string_view written) {
  if (written.size() <= max_caption_field_bytes) {
    entry.*field = written;
  } else {
    entry.fault = std::format("\"{:.40}\" goes on for {} bytes; only a caption may have over {}",
                              written.substr(0, 160), written.size(), max_caption_field_bytes);
  }
}

/// Where a table's or a JSON object's names put the fields of a caption.
class CaptionColumns {
 public:
  explicit CaptionColumns(const CsvTable& table) {
    fields_ = {{&RawCaption::id, table.column(id_column_names())},
               {&RawCaption::start, table.column({"start", "starts", "starttime", "startsec", "startseconds",
                                                  "begin", "mulai", "awal"})},
               {&RawCaption::end,
                table.column({"end", "ends", "endtime", "endsec", "endseconds", "stop", "selesai", "akhir"})},
               {&RawCaption::split, table.column({"split", "subset", "set", "partition"})},
               {&RawCaption::group, table.column({"group", "groupid", "grup", "kelompok"})},
               {&RawCaption::language, table.column({"language", "lang", "bahasa"})}};
    // "Caption 1", "Caption 2" and so on are all captions.
    const auto unnumbered = [&](std::size_t column) {
      const std::string key = column_key(table.header[column]);
      return key.substr(0, key.find_last_not_of("0123456789") + 1);
    };
    if (const auto first = table.column(text_column_names())) {
      const std::string heading = unnumbered(*first);
      for (std::size_t column = 0; column < table.header.cells.size(); ++column) {
        if (unnumbered(column) == heading) texts_.push_back(column);
      }
    }
  }

  const std::vector<std::size_t>& texts() const { return texts_; }

  /// All but the text.
  RawCaption fields_of(const CsvRow& row) const {
    RawCaption entry{.line = row.line};
    for (const auto& [field, column] : fields_) set_caption_field(entry, field, trim_blanks(row[column]));
    return entry;
  }

 private:
  std::vector<std::pair<std::string RawCaption::*, std::optional<std::size_t>>> fields_;
  std::vector<std::size_t> texts_;
};

VTX_INLINE RawCaptions captions_in_table(const CsvTable& table, const Path& path) {
  const CaptionColumns columns(table);
  for (const std::string_view name : text_column_names()) {
    if (const auto other = table.column({name}); other && std::ranges::count(columns.texts(), *other) == 0) {
      note(R"({}: the captions are read from the column "{}", not "{}")", path.string(),
           table.header[columns.texts().front()], table.header[other]);
    }
  }
  const bool microsoft =
      table.column({"workerid"}) && table.column({"annotationtime"}) && table.column({"start"});
  RawCaptions found{{}, table.separator == ';', microsoft};
  for (const CsvRow& row : table.rows) {
    RawCaption entry = columns.fields_of(row);
    if (row.cells.size() > table.header.width) {
      entry.fault =
          std::format("{} cells under a header of {}; put double quotes around a cell that holds a '{}'",
                      row.cells.size(), table.header.width, table.separator);
    } else if (entry.id == "#NAME?") {
      entry.fault =
          "a spreadsheet replaced an id that starts with a dash by #NAME?; format the column as text";
    } else if (microsoft) {
      // Its times cut the clip from a YouTube video, and are part of the clip's name.
      for (std::string* time : {&entry.start, &entry.end}) {
        entry.id += '_' + time->substr(0, time->find('.'));
        time->clear();
      }
    }
    const std::size_t before = found.entries.size();
    for (const std::size_t column : columns.texts()) {
      if (!row[column].empty()) found.entries.emplace_back(entry).text = row[column];
    }
    if (found.entries.size() == before) found.entries.push_back(std::move(entry));
  }
  return found;
}

// A spreadsheet that saves tab-separated text quotes the cells that hold a comma or a quote, or all cells.
VTX_INLINE void remove_spreadsheet_quotes(RawCaption& entry) {
  const auto unquote = [](std::string& cell) {
    if (cell.size() < 2 || !cell.starts_with('"') || !cell.ends_with('"')) return false;
    const std::string inside = cell.substr(1, cell.size() - 2);
    if (boost::replace_all_copy(inside, "\"\"", "").contains('"')) return false;
    cell = boost::replace_all_copy(inside, "\"\"", "\"");
    return true;
  };
  if (unquote(entry.id) || entry.text.contains(',') || entry.text.contains("\"\"")) unquote(entry.text);
}

VTX_INLINE RawCaptions captions_in_lines(std::string_view text) {
  // Ids may hold spaces in a file that separates by tabs, and captions may hold a tab in one that does not.
  std::ptrdiff_t tab_majority = 0;
  std::size_t lines_with_gaps = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = trim_blanks(take_line(rest));
    const bool has_tab = line.contains('\t');
    if (!has_tab && !line.contains(' ')) continue;
    tab_majority += has_tab ? 1 : -1;
    ++lines_with_gaps;
  }
  RawCaptions found;
  found.entries.reserve(lines_with_gaps);
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view whole = take_line(text), line = trim_blanks(whole);
    const bool by_tab = tab_majority >= 0 && whole.contains('\t') && !line.empty();
    const std::string_view id = line.substr(0, by_tab ? line.find('\t') : line.find_first_of(" \t"));
    if (id.find_first_not_of('#') == std::string_view::npos) continue;  // an empty line or a comment
    const std::string_view caption = trim_blanks(line.substr(id.size()));
    const bool header = found.entries.empty() && std::ranges::count(id_column_names(), column_key(id)) > 0 &&
                        std::ranges::count(text_column_names(), column_key(caption)) > 0;
    if (header) continue;
    found.entries.push_back({.line = number, .text = std::string(caption)});
    set_caption_field(found.entries.back(), &RawCaption::id, id);
    if (by_tab) remove_spreadsheet_quotes(found.entries.back());
  }
  return found;
}

class JsonCaptions {
 public:
  RawCaptions found;

  void add_document(const Json& document) {
    if (document.is_array()) return add_records(document);
    for (const char* key : {"annotations", "sentences"}) {
      const Json* records = find_member(document, key);
      if (records == nullptr || !records->is_array()) continue;
      add_records(*records);
      return add_splits(find_member(document, "videos"));
    }
    if (!document.is_object()) return add_fault(0, "an object or a list", document);
    for (const auto& entry : document.get_object()) {
      RawCaption known;
      set_caption_field(known, &RawCaption::id, entry.key());
      add_texts(known, entry.value());
    }
  }

  /// An object with the names that a table's header may have. `known` holds what an enclosing object said.
  void add_record(const Json& record, const RawCaption& known) {
    const auto* object = record.if_object();
    if (object == nullptr) return add_fault(known.line, "an object with an id and a caption", record);
    const auto key = [](const auto& entry) { return std::string_view(entry.key()); };
    if (!std::ranges::equal(*object, names_.header.cells, {}, key)) {
      names_.header.cells.clear();
      for (const auto& entry : *object) names_.header.cells.emplace_back(entry.key());
      columns_ = CaptionColumns(names_);
    }
    if (columns_.texts().empty()) return add_fault(known.line, "an object with a \"caption\"", record);
    CsvRow row{known.line, {}};
    for (const auto& entry : *object) row.cells.push_back(scalar(entry.value()));
    RawCaption entry = columns_.fields_of(row);
    if (!known.id.empty()) entry.id = known.id;
    for (const std::size_t column : std::vector(columns_.texts()))
      add_texts(entry, object->begin()[column].value());
  }

 private:
  static std::string scalar(const Json& value) {
    if (value.is_string()) return std::string(value.get_string());
    return value.is_number() ? format_json(value) : "";
  }

  void add_fault(int line, std::string_view expected, const Json& value) {
    found.entries.push_back(
        {.line = line,
         .fault = std::format("expected {}, found {:.80}", expected, boost::json::serialize(value))});
  }

  void add_records(const Json& records) {
    for (const Json& record : records.get_array()) add_record(record, {});
  }

  void add_texts(const RawCaption& entry, const Json& value) {
    if (!entry.fault.empty()) return found.entries.push_back(entry);
    if (value.is_object()) return add_record(value, entry);
    if (value.is_array() && !value.get_array().empty()) {
      for (const Json& element : value.get_array()) add_texts(entry, element);
    } else if (value.is_number() || value.is_bool()) {
      add_fault(entry.line, std::format("the caption of {}", entry.id), value);
    } else {
      found.entries.emplace_back(entry).text = scalar(value);
    }
  }

  // MSR-VTT keeps the splits in a list of videos. The times there refer to YouTube, not to the clips.
  void add_splits(const Json* videos) {
    if (videos == nullptr || !videos->is_array()) return;
    std::unordered_map<std::string, std::string> splits;
    for (const Json& video : videos->get_array()) {
      const Json *id = find_member(video, "video_id"), *split = find_member(video, "split");
      if (id != nullptr && split != nullptr) splits[scalar(*id)] = scalar(*split);
    }
    for (RawCaption& entry : found.entries) {
      if (entry.split.empty()) entry.split = splits[entry.id];
    }
  }

  CsvTable names_;
  CaptionColumns columns_{names_};
};

// A JSON parser keeps only the last value of a repeated key, which here would lose captions. `text` is a
// valid JSON object.
VTX_INLINE void add_repeated_keys(std::string_view text, RawCaptions& found) {
  std::unordered_set<std::string_view> keys;
  std::string_view last_string;
  int depth = 0, line = 1;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"') {
      const std::size_t start = at++;
      while (text[at] != '"') at += text[at] == '\\' ? 2 : 1;
      last_string = text.substr(start, at + 1 - start);
    }
    line += letter == '\n';
    depth += (letter == '{') - (letter == '}');
    if (letter == ':' && depth == 1 && !keys.insert(last_string).second) {
      found.entries.push_back(
          {.line = line,
           .fault = std::format("the key {:.80} is repeated; give its captions as one list", last_string)});
    }
  }
}

/// TRECVID's caption sets beside `answers`, A first: each description by its number. A set's file has its
/// letter between dots, as in vines.textDescription.A.testingSet.
VTX_INLINE std::vector<std::map<std::string, std::string>> read_trecvid_sets(const Path& answers) {
  const auto beside = list_folder(std::filesystem::absolute(answers).parent_path());
  std::vector<std::map<std::string, std::string>> sets;
  for (char letter = 'a'; letter <= 'z'; ++letter) {
    std::vector<Path> files;
    for (const auto& entry : beside) {
      const std::string name = boost::to_lower_copy(entry.path().filename().string(), std::locale::classic());
      if (name.contains("description") && !name.ends_with(".gt") &&
          (name + '.').contains(std::format(".{}.", letter)))
        files.push_back(entry.path());
    }
    if (files.empty()) break;
    if (files.size() > 1)
      throw Error("{} and {} both hold one caption set; keep one", files[0].string(), files[1].string());
    auto& set = sets.emplace_back();
    for (RawCaption& entry : parse_caption_file(files[0]).entries) {
      if (!set.emplace(entry.id, std::move(entry.text)).second)
        throw Error("{}: the number {:.40} is used twice", file_and_line(files[0], entry.line), entry.id);
    }
  }
  if (sets.empty()) {
    throw Error("{} needs TRECVID's caption sets beside it, such as vines.textDescription.A.testingSet",
                answers.string());
  }
  return sets;
}

/// Each line of TRECVID's ground truth has a video's number, and then that of its description in each set.
VTX_INLINE RawCaptions captions_in_trecvid_sets(std::string_view text, const Path& answers) {
  const auto sets = read_trecvid_sets(answers);
  RawCaptions found;
  for (int number = 1; !text.empty(); ++number) {
    const std::string line(trim_blanks(take_line(text)));
    const boost::tokenizer cells(line, boost::char_separator<char>(" \t,;"));
    const std::vector<std::string> ids(cells.begin(), cells.end());
    if (ids.empty() || line.starts_with('#')) continue;
    if (ids.size() != 1 + sets.size()) {
      found.entries.push_back(
          {.line = number,
           .fault = std::format("expected a video's number and one for each of the {} caption "
                                "sets beside this file, found \"{:.80}\"",
                                sets.size(), line)});
      continue;
    }
    for (std::size_t set = 0; set < sets.size(); ++set) {
      RawCaption& entry = found.entries.emplace_back(RawCaption{number, ids[0]});
      if (const auto description = sets[set].find(ids[1 + set]); description != sets[set].end()) {
        entry.text = description->second;
      } else {
        entry.fault =
            std::format("set {} has no description {:.40}", static_cast<char>('A' + set), ids[1 + set]);
      }
    }
  }
  return found;
}

VTX_INLINE RawCaptions parse_caption_file(const Path& path) {
  const std::string text = read_text(path);
  const std::string extension = column_key(path.extension().string());
  const std::string_view content = trim_blanks(text);
  if (extension == ".gt") return captions_in_trecvid_sets(text, path);
  JsonCaptions json;
  if (extension == ".jsonl" && !content.starts_with('[')) {
    std::string_view rest = text;
    for (int number = 1; !rest.empty(); ++number) {
      const std::string_view line = trim_blanks(take_line(rest));
      if (!line.empty()) json.add_record(parse_json(line, file_and_line(path, number)), {.line = number});
    }
    return std::move(json.found);
  }
  if (extension == ".json" || content.starts_with('{') ||
      (content.starts_with('[') && trim_blanks(content.substr(1)).starts_with('{'))) {
    json.add_document(parse_json(text, path.string()));
    if (content.starts_with('{')) add_repeated_keys(text, json.found);
    return std::move(json.found);
  }
  if (const auto table = parse_csv(text, path, {id_column_names(), text_column_names()})) {
    return captions_in_table(*table, path);
  }
  RawCaptions found = text.contains("\u00A0")
                          ? captions_in_lines(boost::replace_all_copy(text, "\u00A0", " "))
                          : captions_in_lines(text);
  const auto has_more_cells = [](const RawCaption& entry) {
    return entry.id.find_first_of(",;") != std::string::npos || entry.text.contains('\t');
  };
  if (!found.entries.empty() &&
      (extension == ".csv" ||
       (found.entries.size() > 1 && std::ranges::all_of(found.entries, has_more_cells)))) {
    std::string_view rest = content;
    throw Error(
        "{}: no header row; expected columns such as video_id and caption, but the file starts with "
        "\"{:.80}\"",
        path.string(), take_line(rest));
  }
  return found;
}

}  // namespace vtx::detail
