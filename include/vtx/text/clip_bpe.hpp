#pragma once

#include <string_view>

#include <vtx/core/config.hpp>
#include <vtx/text/byte_pairs.hpp>

namespace vtx::detail {

/// The steps of CLIP's tokenizer.json.
inline constexpr std::string_view clip_normalizer = R"({"type": "Sequence", "normalizers": [{"type": "NFC"},
    {"type": "Replace", "pattern": {"Regex": "\\s+", "String": null}, "content": " "}, {"type": "Lowercase"}]})";
inline constexpr std::string_view clip_pre_tokenizer = R"({"type": "Sequence", "pretokenizers": [
    {"type": "Split", "behavior": "Removed", "invert": true},
    {"type": "ByteLevel", "add_prefix_space": false, "use_regex": true}]})";
inline constexpr std::string_view clip_word_regex =
    R"('s|'t|'re|'ve|'m|'ll|'d|[\p{L}]+|[\p{N}]|[^\s\p{L}\p{N}]+)";
inline constexpr std::string_view clip_literal_regex = R"(<\|startoftext\|>|<\|endoftext\|>|)";

/// Byte-pair encoding (Sennrich et al. 2016) as CLIP uses it: on the bytes of lower-cased words, of which the
/// last is marked with "</w>". Like Hugging Face, and unlike OpenAI's code, it repairs neither HTML entities
/// nor mojibake.
class ClipBpe final : public BytePairModel {
 public:
  explicit ClipBpe(const Json& definition);

  std::string normalize(std::string_view text) const override;
  void append_ids(std::string_view text, std::vector<std::int32_t>& ids) const override;
  std::string join(std::span<const std::string_view> parts) const override;

 private:
  bool splits_at_literals_;
};

}  // namespace vtx::detail

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/text/impl/clip_bpe.ipp>
#endif
