#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/io/csv.hpp>

// The syntax of caption files. `read_captions` interprets and validates what these functions find.
namespace vtx::detail {

inline constexpr std::size_t max_caption_bytes = 65'536;
/// Of an id, a time, a split, a group or a language, which each of a row's captions holds a copy of.
inline constexpr std::size_t max_caption_field_bytes = 1024;

/// An entry of a caption file with its fields as written, or the reason why it has none.
struct RawCaption {
  int line = 0;
  std::string id = {}, text = {}, start = {}, end = {}, split = {}, group = {}, language = {};
  std::string fault = {};
};

struct RawCaptions {
  std::vector<RawCaption> entries;
  bool comma_is_decimal = false;  ///< as it is wherever spreadsheets separate by semicolons
  bool has_known_gaps = false;    ///< Microsoft's MSVD file was published with empty descriptions
};

const ColumnNames& id_column_names();

/// In Unicode's NFC, where that can be had. macOS stores é as e and an accent; keyboards type one character.
std::string composed_text(std::string text);

RawCaptions parse_caption_file(const Path& path);

}  // namespace vtx::detail

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/data/impl/caption_formats.ipp>
#endif
