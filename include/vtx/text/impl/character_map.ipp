#include <cstring>

#include <boost/archive/iterators/binary_from_base64.hpp>
#include <boost/archive/iterators/transform_width.hpp>

#include <vtx/core/error.hpp>
#include <vtx/text/character_map.hpp>
#include <vtx/text/unicode.hpp>

namespace vtx::detail {

VTX_INLINE std::string decode_base64(std::string_view text) {
  namespace iterators = boost::archive::iterators;
  using Decoder = iterators::transform_width<iterators::binary_from_base64<std::string_view::iterator>, 8, 6>;
  text = text.substr(0, text.find('='));
  std::string bytes(text.size() * 6 / 8, '\0');
  try {
    for (Decoder next(text.begin()); char& byte : bytes) {
      byte = *next;
      ++next;
    }
  } catch (const iterators::dataflow_exception&) {
    throw Error("its character map is not Base64");
  }
  return bytes;
}

VTX_INLINE CharacterMap::CharacterMap(std::string_view base64) {
  const std::string bytes = decode_base64(base64);
  std::uint32_t trie_bytes = 0;
  if (bytes.size() >= 4) std::memcpy(&trie_bytes, bytes.data(), 4);
  if (trie_bytes == 0 || trie_bytes % 4 != 0 || trie_bytes > bytes.size() - 4) {
    throw Error("its character map is damaged");
  }
  units_.resize(trie_bytes / 4);
  std::memcpy(units_.data(), bytes.data() + 4, trie_bytes);
  replacements_ = bytes.substr(4 + trie_bytes);
}

VTX_INLINE std::optional<std::string_view> CharacterMap::replacement(std::string_view text) const {
  // A unit holds its label in bits 0 to 7 and 31, whether a key ends at it in bit 8, and from bit 10 the XOR
  // offset to its children, which bit 9 scales by 256. Child 0 of a key's end holds the value.
  const auto offset = [](std::uint32_t unit) { return (unit >> 10U) << ((unit & 0x200U) >> 6U); };
  std::uint32_t node = offset(units_[0]);
  for (const unsigned char byte : text) {
    node ^= byte;
    if (byte == 0 || node >= units_.size() || (units_[node] & 0x800000FFU) != byte) break;
    const std::uint32_t unit = units_[node];
    node ^= offset(unit);
    if ((unit & 0x100U) == 0) continue;
    if (node >= units_.size() || (units_[node] & 0x7FFFFFFFU) >= replacements_.size()) {
      throw Error("the tokeniser's character map is damaged");
    }
    return replacements_.c_str() + (units_[node] & 0x7FFFFFFFU);
  }
  return std::nullopt;
}

VTX_INLINE void CharacterMap::append_grapheme(std::string_view grapheme, std::string& out) const {
  if (const auto whole = grapheme.size() < 6 ? replacement(grapheme) : std::nullopt) {
    out += *whole;
  } else if (grapheme.size() == 1) {
    out += grapheme[0];
  } else {
    for (std::size_t position = 0; position < grapheme.size();) {
      const std::size_t start = position;
      unicode::next(grapheme, position);
      const std::string_view letter = grapheme.substr(start, position - start);
      out += replacement(letter).value_or(letter);
    }
  }
}

VTX_INLINE std::string CharacterMap::apply(std::string_view text) const {
  if (units_.empty() || text.empty()) return std::string(text);
  std::string out;
  out.reserve(text.size());
  std::size_t grapheme_start = 0, position = 0;
  int state = 0;
  for (char32_t before = unicode::next(text, position); position < text.size();) {
    const std::size_t start = position;
    const char32_t after = unicode::next(text, position);
    if (unicode::is_grapheme_break(before, after, state)) {
      append_grapheme(text.substr(grapheme_start, start - grapheme_start), out);
      grapheme_start = start;
    }
    before = after;
  }
  append_grapheme(text.substr(grapheme_start), out);
  return out;
}

}  // namespace vtx::detail
