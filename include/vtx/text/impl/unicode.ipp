#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <iterator>
#include <memory>

#include <boost/locale/utf.hpp>
#ifdef VTX_WITH_UNICODE
#include <utf8proc.h>
#endif

#include <vtx/core/error.hpp>
#include <vtx/text/unicode.hpp>

namespace vtx::detail {

inline constexpr auto ascii_categories = [] {
  std::array<std::string_view, 128> table;
  const auto assign = [&](std::string_view letters, std::string_view category) {
    for (const char letter : letters) table[static_cast<unsigned char>(letter)] = category;
  };
  table.fill("Cc");
  assign("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "Lu");
  assign("abcdefghijklmnopqrstuvwxyz", "Ll");
  assign("0123456789", "Nd");
  assign(" ", "Zs");
  assign("!\"#%&'*,./:;?@\\", "Po");
  assign("([{", "Ps");
  assign(")]}", "Pe");
  assign("-", "Pd");
  assign("_", "Pc");
  assign("$", "Sc");
  assign("+<=>|~", "Sm");
  assign("^`", "Sk");
  return table;
}();

#ifdef VTX_WITH_UNICODE

VTX_INLINE std::string_view table_category(char32_t code_point) {
  return {utf8proc_category_string(static_cast<std::int32_t>(code_point)), 2};
}

VTX_INLINE char32_t table_lowercase(char32_t code_point) {
  return static_cast<char32_t>(utf8proc_tolower(static_cast<std::int32_t>(code_point)));
}

VTX_INLINE bool table_grapheme_break(char32_t before, char32_t after, int& state) {
  return utf8proc_grapheme_break_stateful(static_cast<std::int32_t>(before), static_cast<std::int32_t>(after),
                                          &state);
}

VTX_INLINE std::string table_normal_form(std::string_view text, bool composed) {
  std::uint8_t* bytes = nullptr;
  const auto size = utf8proc_map(reinterpret_cast<const std::uint8_t*>(text.data()), std::ssize(text), &bytes,
                                 composed ? UTF8PROC_COMPOSE : UTF8PROC_DECOMPOSE);
  const std::unique_ptr<void, void (*)(void*)> owner(bytes, std::free);
  if (size < 0) throw Error("cannot normalise text: {}", utf8proc_errmsg(size));
  return {reinterpret_cast<const char*>(bytes), static_cast<std::size_t>(size)};
}

#else

[[noreturn]] VTX_INLINE void throw_missing_unicode() {
  throw_missing_component("UNICODE", "Text beyond ASCII");
}
VTX_INLINE std::string_view table_category(char32_t) { throw_missing_unicode(); }
VTX_INLINE char32_t table_lowercase(char32_t) { throw_missing_unicode(); }
VTX_INLINE bool table_grapheme_break(char32_t, char32_t, int&) { throw_missing_unicode(); }
VTX_INLINE std::string table_normal_form(std::string_view, bool) { throw_missing_unicode(); }

#endif

}  // namespace vtx::detail

namespace vtx::unicode {

VTX_INLINE bool is_ascii(std::string_view text) {
  unsigned char bits = 0;
  for (const char byte : text) bits |= static_cast<unsigned char>(byte);
  return bits < 0x80;
}

VTX_INLINE char32_t next(std::string_view text, std::size_t& position) {
  namespace utf = boost::locale::utf;
  if (static_cast<unsigned char>(text[position]) < 0x80) return static_cast<char32_t>(text[position++]);
  auto rest = text.begin() + position;
  const utf::code_point code_point = utf::utf_traits<char>::decode(rest, text.end());
  if (code_point == utf::illegal || code_point == utf::incomplete) {
    throw Error("text is not UTF-8 at byte {}", position + 1);
  }
  position = rest - text.begin();
  return code_point;
}

VTX_INLINE void append(std::string& text, char32_t code_point) {
  boost::locale::utf::utf_traits<char>::encode(code_point, std::back_inserter(text));
}

VTX_INLINE std::u32string decode(std::string_view text) {
  if (is_ascii(text)) return {text.begin(), text.end()};
  std::u32string code_points;
  code_points.reserve(text.size());
  for (std::size_t position = 0; position < text.size();) code_points += next(text, position);
  return code_points;
}

VTX_INLINE std::string encode(std::u32string_view code_points) {
  std::string text;
  text.reserve(code_points.size());
  for (const char32_t code_point : code_points) append(text, code_point);
  return text;
}

VTX_INLINE std::string_view category(char32_t code_point) {
  return code_point < 0x80 ? detail::ascii_categories[code_point] : detail::table_category(code_point);
}

VTX_INLINE bool is_whitespace(char32_t code_point) {
  if (code_point < 0x80) return code_point == ' ' || (code_point >= '\t' && code_point <= '\r');
  return code_point == 0x85 || category(code_point)[0] == 'Z';
}

VTX_INLINE std::string lowercase(std::string_view text) {
  const auto ascii_lower = [](auto letter) {
    return static_cast<char>(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
  };
  std::string lower(text);
  if (is_ascii(text)) {
    std::ranges::transform(text, lower.begin(), ascii_lower);
    return lower;
  }
  lower.clear();
  for (std::size_t position = 0; position < text.size();) {
    const char32_t letter = next(text, position);
    if (letter < 0x80) {
      lower += ascii_lower(letter);
    } else {
      append(lower, detail::table_lowercase(letter));
      if (letter == U'İ') append(lower, U'\u0307');  // the one letter that becomes two
    }
  }
  return lower;
}

VTX_INLINE std::string nfc(std::string_view text) {
  return is_ascii(text) ? std::string(text) : detail::table_normal_form(text, true);
}

VTX_INLINE std::string nfd(std::string_view text) {
  return is_ascii(text) ? std::string(text) : detail::table_normal_form(text, false);
}

VTX_INLINE std::string_view trim(std::string_view text) {
  std::size_t first = 0, last = 0;
  for (std::size_t position = 0; position < text.size();) {
    const std::size_t start = position;
    if (is_whitespace(next(text, position))) continue;
    if (last == 0) first = start;
    last = position;
  }
  return text.substr(first, last - first);
}

VTX_INLINE std::vector<std::string_view> split_at_whitespace(std::string_view text) {
  std::vector<std::string_view> words;
  std::size_t start = 0;
  for (std::size_t position = 0; position < text.size();) {
    const std::size_t end = position;
    if (!is_whitespace(next(text, position))) continue;
    if (end > start) words.push_back(text.substr(start, end - start));
    start = position;
  }
  if (start < text.size()) words.push_back(text.substr(start));
  return words;
}

VTX_INLINE bool is_grapheme_break(char32_t before, char32_t after, int& state) {
  if (before >= 0x80 || after >= 0x80) return detail::table_grapheme_break(before, after, state);
  state = 0;
  return before != '\r' || after != '\n';
}

}  // namespace vtx::unicode
