#include <string>

#include <vtx/text/punctuation.hpp>
#include <vtx/text/unicode.hpp>

namespace vtx {

VTX_INLINE Words words_and_punctuation(std::string_view text) {
  const auto is_sign = [](char32_t letter) {
    return unicode::is_punctuation(letter) || unicode::is_symbol(letter);
  };
  Words tokens;
  for (const std::string_view run : unicode::split_at_whitespace(text)) {
    const std::u32string letters = unicode::decode(run);
    const auto stands_alone = [&](std::size_t at) {
      if (!is_sign(letters[at])) return false;
      if (at == 0 || at + 1 == letters.size()) return true;
      const char32_t before = letters[at - 1], after = letters[at + 1];
      if (std::u32string_view(U"-'’").contains(letters[at])) return is_sign(before) || is_sign(after);
      return !(std::u32string_view(U".,:").contains(letters[at]) && unicode::is_digit(before) &&
               unicode::is_digit(after));
    };
    bool token_ended = true;
    for (std::size_t at = 0; at < letters.size(); ++at) {
      const bool alone = stands_alone(at);
      if (token_ended || alone) tokens.emplace_back();
      unicode::append(tokens.back(), letters[at]);
      token_ended = alone;
    }
  }
  return tokens;
}

}  // namespace vtx
