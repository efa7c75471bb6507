#include <algorithm>
#include <array>
#include <utility>

#include <vtx/text/unicode.hpp>
#include <vtx/text/wordpiece.hpp>

namespace vtx::detail {

VTX_INLINE bool is_bert_chinese(char32_t letter) {
  constexpr std::array<std::pair<char32_t, char32_t>, 7> blocks{{{0x3400, 0x4DBF},
                                                                 {0x4E00, 0x9FFF},
                                                                 {0xF900, 0xFAFF},
                                                                 {0x20000, 0x2A6DF},
                                                                 {0x2A700, 0x2B81F},
                                                                 {0x2B920, 0x2CEAF},
                                                                 {0x2F800, 0x2FA1F}}};
  return std::ranges::any_of(blocks,
                             [&](auto block) { return letter >= block.first && letter <= block.second; });
}

/// Hugging Face takes punctuation, format characters and non-spacing marks from Unicode 8, so later ones are
/// none of these to it.
VTX_INLINE std::string_view bert_category(char32_t letter) {
  if (letter < 0x80) return unicode::category(letter);
  if (letter == 0x166D || letter == 0x111C9) return "Po";
  if (letter == 0x1734 || letter == 0x1171E) return "Mn";
  // In turn the start and the end of each span that has such characters in Unicode 17 and none in 8.
  constexpr auto later = std::to_array<char32_t>(
      {0x0061D, 0x0061E, 0x007FD, 0x007FE, 0x00890, 0x008E3, 0x009FD, 0x009FF, 0x00A76, 0x00A77, 0x00AFA,
       0x00B00, 0x00B55, 0x00B56, 0x00C04, 0x00C3D, 0x00C77, 0x00C78, 0x00C84, 0x00C85, 0x00D00, 0x00D01,
       0x00D3B, 0x00D3D, 0x00D81, 0x00D82, 0x00EBA, 0x00EBB, 0x00ECE, 0x00ECF, 0x0180F, 0x01887, 0x01ABF,
       0x01AEC, 0x01B4E, 0x01B50, 0x01B7D, 0x01B80, 0x01DF6, 0x01DFC, 0x02E43, 0x02E5E, 0x0A82C, 0x0A82D,
       0x0A8C5, 0x0A8C6, 0x0A8FF, 0x0A900, 0x0A9BD, 0x0A9BE, 0x10D24, 0x10F8A, 0x11070, 0x11075, 0x110C2,
       0x110CE, 0x111CF, 0x111D0, 0x1123E, 0x11242, 0x1133B, 0x1133C, 0x113BB, 0x1145F, 0x11660, 0x1166D,
       0x116B9, 0x116BA, 0x1182F, 0x12000, 0x12FF1, 0x16130, 0x16D6D, 0x16F50, 0x16FE2, 0x16FE5, 0x1CF00,
       0x1CF47, 0x1E000, 0x1E6F6, 0x1E944, 0x1E960});
  return (std::ranges::upper_bound(later, letter) - later.begin()) % 2 == 1 ? "Cn"
                                                                            : unicode::category(letter);
}

VTX_INLINE bool is_bert_control(char32_t letter) {
  if (letter == '\t' || letter == '\n' || letter == '\r') return false;
  const std::string_view category = bert_category(letter);
  return category == "Cc" || category == "Cf" || category == "Co" || letter == U'\uFFFD';
}

VTX_INLINE bool is_bert_punctuation(char32_t letter) {
  const char kind = bert_category(letter)[0];
  return kind == 'P' || (kind == 'S' && letter < 0x80);
}

VTX_INLINE std::string without_accents(std::string_view text) {
  std::u32string letters = unicode::decode(unicode::nfd(text));
  std::erase_if(letters, [](char32_t letter) { return bert_category(letter) == "Mn"; });
  return unicode::encode(letters);
}

VTX_INLINE WordPiece::WordPiece(const Json& definition) : SubwordModel(definition) {
  require_step(definition, "normalizer", R"({"type": "BertNormalizer", "clean_text": true})");
  require_step(definition, "pre_tokenizer", R"({"type": "BertPreTokenizer"})");
  const Json &normalizer = child(definition, "normalizer"), &model = child(definition, "model");
  lowercase_ = member_or(normalizer, "lowercase", true);
  strip_accents_ = member_or(normalizer, "strip_accents", lowercase_);
  isolate_chinese_ = member_or(normalizer, "handle_chinese_chars", true);
  continuation_ = member_or<std::string>(model, "continuing_subword_prefix", "##");
  max_word_characters_ = member_or(model, "max_input_chars_per_word", 100);
  unknown_id_ = pieces().at(member<std::string>(model, "unk_token"));
}

VTX_INLINE std::string WordPiece::normalize(std::string_view text) const {
  std::string clean;
  clean.reserve(text.size());
  for (std::size_t position = 0; position < text.size();) {
    if (text[position] >= ' ' && text[position] <= '~') {
      clean += text[position++];
      continue;
    }
    const char32_t letter = unicode::next(text, position);
    if (is_bert_control(letter)) continue;
    const bool isolated = isolate_chinese_ && is_bert_chinese(letter);
    if (isolated) clean += ' ';
    unicode::append(clean, unicode::is_whitespace(letter) ? U' ' : letter);
    if (isolated) clean += ' ';
  }
  if (strip_accents_ && !unicode::is_ascii(clean)) clean = without_accents(clean);
  if (lowercase_) clean = unicode::lowercase(clean);
  return clean;
}

VTX_INLINE void WordPiece::append_ids(std::string_view text, std::vector<std::int32_t>& ids) const {
  std::size_t word_start = 0;
  for (std::size_t position = 0; position < text.size();) {
    const std::size_t start = position;
    const char32_t letter = unicode::next(text, position);
    if (letter != ' ' && !is_bert_punctuation(letter)) continue;
    append_word(text.substr(word_start, start - word_start), ids);
    if (letter != ' ') append_word(text.substr(start, position - start), ids);
    word_start = position;
  }
  append_word(text.substr(word_start), ids);
}

VTX_INLINE void WordPiece::append_word(std::string_view word, std::vector<std::int32_t>& ids) const {
  if (std::ssize(word) - std::ranges::count_if(word, is_continuation_byte) > max_word_characters_) {
    return ids.push_back(unknown_id_);
  }
  const std::size_t first = ids.size();
  std::string candidate;
  for (std::string_view prefix; !word.empty(); prefix = continuation_) {
    // Part of a character is never a piece, so it is safe to shorten byte by byte.
    candidate.assign(prefix).append(word.substr(0, pieces().longest_bytes()));
    std::int32_t id = no_piece;
    while (candidate.size() > prefix.size() && (id = pieces().find(candidate)) == no_piece)
      candidate.pop_back();
    if (id == no_piece) {
      ids.resize(first);
      return ids.push_back(unknown_id_);
    }
    ids.push_back(id);
    word.remove_prefix(candidate.size() - prefix.size());
  }
}

VTX_INLINE std::string WordPiece::join(std::span<const std::string_view> parts) const {
  std::string text;
  for (std::string_view part : parts) {
    if (!text.empty() && part.starts_with(continuation_)) {
      part.remove_prefix(continuation_.size());
    } else if (!text.empty() && part.find_first_of(".,?!") != 0) {
      text += ' ';
    }
    text += part;
  }
  return text;
}

}  // namespace vtx::detail
