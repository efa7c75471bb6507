#include <boost/algorithm/string/replace.hpp>

#include <vtx/core/error.hpp>
#include <vtx/text/clip_bpe.hpp>
#include <vtx/text/unicode.hpp>

namespace vtx::detail {

VTX_INLINE ClipBpe::ClipBpe(const Json& definition) : BytePairModel(definition) {
  require_step(definition, "pre_tokenizer", clip_pre_tokenizer);
  require_step(definition, "normalizer", clip_normalizer);
  const Json& model = child(definition, "model");
  if (const Json& suffix = child(model, "end_of_word_suffix"); suffix != "</w>") {
    throw_unsupported_step("model.end_of_word_suffix", suffix);
  }
  const Json& pattern = child(child(child(definition, "pre_tokenizer"), "pretokenizers").at(0), "pattern");
  const auto regex = member_or<std::string>(pattern, "Regex", "");
  splits_at_literals_ = regex.starts_with(clip_literal_regex);
  if (regex.substr(splits_at_literals_ ? clip_literal_regex.size() : 0) != clip_word_regex) {
    throw_unsupported_step("pre_tokenizer", pattern);
  }

  read_pieces(definition, "</w>");
}

VTX_INLINE std::string ClipBpe::normalize(std::string_view text) const {
  const std::string lower = unicode::lowercase(unicode::nfc(text));
  std::string collapsed;
  collapsed.reserve(lower.size());
  for (std::size_t position = 0; position < lower.size();) {
    const char32_t letter = unicode::next(lower, position);
    if (!unicode::is_whitespace(letter)) {
      unicode::append(collapsed, letter);
    } else if (!collapsed.ends_with(' ')) {
      collapsed += ' ';
    }
  }
  return collapsed;
}

VTX_INLINE void ClipBpe::append_ids(std::string_view text, std::vector<std::int32_t>& ids) const {
  const auto take = [&](std::size_t bytes) {
    if (text.front() != ' ') append_word(text.substr(0, bytes), ids);
    text.remove_prefix(bytes);
  };
  while (!text.empty()) {
    if (splits_at_literals_ && (text.starts_with("<|startoftext|>") || text.starts_with("<|endoftext|>"))) {
      // Typed in capitals, it escaped the added tokens; the ByteLevel step cuts it in three.
      take(2);
      take(first_word_bytes(text, /*joins_digits=*/false));
      take(2);
    } else {
      take(first_word_bytes(text, /*joins_digits=*/false));
    }
  }
}

VTX_INLINE std::string ClipBpe::join(std::span<const std::string_view> parts) const {
  return std::string(unicode::trim(boost::replace_all_copy(text_of(parts), "</w>", " ")));
}

}  // namespace vtx::detail
