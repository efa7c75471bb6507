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

VTX_INLINE std::string_view bert_category(char32_t letter) { return unicode::category(letter); }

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
