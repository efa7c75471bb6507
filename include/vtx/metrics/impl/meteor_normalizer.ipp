#include <algorithm>
#include <functional>
#include <string>

#include <boost/algorithm/string/replace.hpp>

#include <vtx/metrics/meteor_normalizer.hpp>
#include <vtx/text/unicode.hpp>

namespace vtx {
namespace detail::meteor {

VTX_INLINE bool is_digit(char32_t code) { return code >= '0' && code <= '9'; }
VTX_INLINE bool is_small_letter(char32_t code) { return code >= 'a' && code <= 'z'; }

/// METEOR knows Latin and Cyrillic letters only.
VTX_INLINE bool is_letter(char32_t code) {
  return is_small_letter(code) || (code >= 'A' && code <= 'Z') ||
         (code >= U'À' && code <= U'ž' && code != U'×' && code != U'÷') || (code >= 0x400 && code <= 0x527);
}
VTX_INLINE bool is_letter_or_digit(char32_t code) { return is_letter(code) || is_digit(code); }

/// Replaces `mark` where it stands between two such characters. As in a regular expression, a match uses up
/// both neighbours, so `b-c-d` loses only its first hyphen.
template <class Before, class After>
void replace_between(std::u32string& text, Before before, char32_t mark, After after,
                     std::u32string_view with) {
  for (std::size_t at = text.find(mark, 1); at < text.size() - 1; at = text.find(mark, at + 1)) {
    if (!before(text[at - 1]) || !after(text[at + 1])) continue;
    text.replace(at, 1, with);
    at += with.size() + 1;
  }
}

VTX_INLINE std::u32string isolate_symbols(std::u32string_view text) {
  std::u32string result = U" ";
  for (std::size_t at = 0; at < text.size();) {
    const char32_t code = text[at];
    const std::size_t length = code == '.' ? std::min(text.find_first_not_of('.', at), text.size()) - at : 1;
    if (length == 1 && (is_letter_or_digit(code) || std::u32string_view(U" .,-'`‘’").contains(code))) {
      result += code;
    } else {
      result.append(U" ").append(length, code).append(U" ");
    }
    at += length;
  }
  return result + U' ';
}

VTX_INLINE void split_punctuation(std::u32string& text) {
  const auto no_digit = std::not_fn(is_digit);
  replace_between(text, no_digit, ',', no_digit, U" , ");
  replace_between(text, is_digit, ',', no_digit, U" , ");
  replace_between(text, no_digit, ',', is_digit, U" , ");

  for (const std::u32string_view quote : {U"`", U"‘", U"’"})
    boost::replace_all(text, quote, std::u32string(U"'"));
  for (const std::u32string_view quote : {U"“", U"”", U"''"})
    boost::replace_all(text, quote, std::u32string(U" \" "));
  for (const std::u32string_view dash : {U"–", U"--"}) boost::replace_all(text, dash, std::u32string(U"-"));
  replace_between(
      text, [](char32_t code) { return is_letter_or_digit(code) || code == '.'; }, '-', is_letter_or_digit,
      U" ");

  const auto no_letter = std::not_fn(is_letter);
  replace_between(text, no_letter, '\'', no_letter, U" ' ");
  replace_between(text, std::not_fn(is_letter_or_digit), '\'', is_letter, U" ' ");
  replace_between(text, is_letter, '\'', no_letter, U" ' ");
  replace_between(text, is_letter, '\'', is_letter, U" '");
  replace_between(text, is_digit, '\'', [](char32_t code) { return code == 's'; }, U" '");
}

}  // namespace detail::meteor

VTX_INLINE Words meteor_normalize(std::string_view text, const MeteorData& data) {
  using namespace detail::meteor;
  if (std::ranges::all_of(text,
                          [](char code) { return code == ' ' || is_small_letter(code) || is_digit(code); })) {
    return whitespace_words(text);
  }
  std::u32string characters = isolate_symbols(unicode::decode(text));
  split_punctuation(characters);
  Words tokens = whitespace_words(unicode::encode(characters));
  Words words;
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    std::string& token = tokens[index];
    bool dot_detached = false;
    if (token.ends_with('.') && token.find_first_not_of('.') != std::string::npos) {
      const std::string rest = token.substr(0, token.size() - 1);
      const char next = index + 1 < tokens.size() ? tokens[index + 1][0] : ' ';
      if (rest.contains('.') && std::ranges::any_of(unicode::decode(rest), is_letter)) {
        std::erase(token, '.');
      } else if (!is_small_letter(next) && !data.keeps_dot(rest, is_digit(next))) {
        token = rest;
        dot_detached = true;
      }
    }
    words.push_back(unicode::lowercase(token));
    if (dot_detached) words.emplace_back(".");
  }
  return words;
}

}  // namespace vtx
