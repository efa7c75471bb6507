#pragma once

#include <format>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/core/error.hpp>
#include <vtx/io/files.hpp>

namespace vtx {

struct Caption {
  std::string id;    ///< as `clip_id` gives it, so without a file extension
  std::string text;  ///< trimmed, on one line
  int line = 0;      ///< 0 in a JSON document
  std::optional<double> start_s = {}, end_s = {};
  std::string split = {}, group = {};  ///< as written, or empty

  bool operator==(const Caption&) const = default;

  /// What follows the video's id in the id of a part of it, such as "@1.5-4". Empty for the whole video.
  std::string range_suffix() const {
    if (start_s.value_or(0) <= 0 && !end_s) return "";
    return std::format("@{}-{}", start_s.value_or(0), end_s ? std::format("{}", *end_s) : "end");
  }
};

struct CaptionOptions {
  /// An empty hypothesis is scored; an empty reference or training caption is a problem.
  bool keep_empty = false;
  /// Chooses the rows of a file with a language column, which needs it if it holds several languages.
  std::string language = {};
};

/// The captions in file order. Reads `<id> <caption>` lines, Flickr token files, CSV and TSV with a header,
/// and JSON: COCO annotations and results, MSR-VTT, ids mapped to captions, and JSON Lines. A faulty entry
/// is added to `problems` and left out; an unreadable file is one problem.
std::vector<Caption> read_captions(const Path& path, Problems& problems, const CaptionOptions& options = {});

/// Throws all the problems at once.
std::vector<Caption> read_captions(const Path& path, const CaptionOptions& options = {});

/// The codes in the file's language column, if it has one.
std::set<std::string> caption_languages(const Path& path);

/// "English", "EN" and "en" all give "en". A name that is not known is only put in lower case.
std::string language_code(std::string_view name);

/// `<id> <caption>` lines; a tab separates them if any id holds a space.
void write_captions(const Path& path, std::span<const Caption> captions);

/// Each id's captions, in their order.
std::map<std::string, std::vector<std::string>> group_by_id(std::span<const Caption> captions);

struct ListedId {
  std::string id;
  int line = 0;
};

/// A split list: one id a line, or the id column of a table.
std::vector<ListedId> read_id_list(const Path& path);
std::vector<std::string> read_ids(const Path& path);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/data/impl/captions.ipp>
#endif
