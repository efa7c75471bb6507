#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <vtx/core/config.hpp>

/// Text is UTF-8 throughout, and bytes that are not throw. ASCII needs no tables; the properties of any
/// other character come from utf8proc, the UNICODE component.
namespace vtx::unicode {

bool is_ascii(std::string_view text);

/// Decodes the code point at byte `position`, which must be inside `text`, and moves `position` past it.
char32_t next(std::string_view text, std::size_t& position);
void append(std::string& text, char32_t code_point);

std::u32string decode(std::string_view text);
std::string encode(std::u32string_view code_points);

/// The two letters of the general category, such as "Lu" or "Mn".
std::string_view category(char32_t code_point);

inline bool is_letter(char32_t code_point) { return category(code_point)[0] == 'L'; }
inline bool is_mark(char32_t code_point) { return category(code_point)[0] == 'M'; }
inline bool is_digit(char32_t code_point) { return category(code_point) == "Nd"; }
/// Digits and the likes of ½ and Ⅳ.
inline bool is_number(char32_t code_point) { return category(code_point)[0] == 'N'; }
/// Leaves out symbols such as $, + and emoji.
inline bool is_punctuation(char32_t code_point) { return category(code_point)[0] == 'P'; }
inline bool is_symbol(char32_t code_point) { return category(code_point)[0] == 'S'; }
/// The White_Space property.
bool is_whitespace(char32_t code_point);

/// Character by character, whatever the language: Σ always becomes σ, and İ becomes i with a combining dot.
std::string lowercase(std::string_view text);

std::string nfc(std::string_view text);
std::string nfd(std::string_view text);

/// Without leading and trailing whitespace. The result points into `text`.
std::string_view trim(std::string_view text);

/// The runs between whitespace, none empty. They point into `text`.
std::vector<std::string_view> split_at_whitespace(std::string_view text);

/// Whether a character as users see it (an extended grapheme cluster) ends between two code points. Pass
/// the same `state`, starting from 0, along a text.
bool is_grapheme_break(char32_t before, char32_t after, int& state);

}  // namespace vtx::unicode

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/text/impl/unicode.ipp>
#endif
