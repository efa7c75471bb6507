#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <vtx/core/config.hpp>

namespace vtx::detail {

/// SentencePiece's precompiled normalisation rules: a Darts double-array trie from text to its replacement.
class CharacterMap {
 public:
  /// Changes nothing.
  CharacterMap() = default;
  /// Base64 of the trie's size in 4 bytes, the trie, and the replacements, each ended by a zero byte.
  explicit CharacterMap(std::string_view base64);

  /// Follows Hugging Face where it departs from SentencePiece: a grapheme of under six bytes is replaced
  /// whole by the rule for its shortest prefix, and any other character by character.
  std::string apply(std::string_view text) const;

 private:
  std::optional<std::string_view> replacement(std::string_view text) const;
  void append_grapheme(std::string_view grapheme, std::string& out) const;

  std::vector<std::uint32_t> units_;
  std::string replacements_;
};

}  // namespace vtx::detail

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/text/impl/character_map.ipp>
#endif
