#pragma once

#include <array>
#include <utility>

#include <vtx/core/config.hpp>
#include <vtx/text/subword_model.hpp>

namespace vtx::detail {

/// Byte-pair encoding (Sennrich et al. 2016) of words' bytes. Its kinds differ in how they find the words.
class BytePairModel : public SubwordModel {
 public:
  using SubwordModel::SubwordModel;

  std::int32_t unknown_id() const override { return unknown_id_; }

 protected:
  /// The length of the English contraction, or the run of letters, digits, whitespace or other characters,
  /// with which `text` starts.
  static std::size_t first_word_bytes(std::string_view text, bool joins_digits);
  static std::string text_of(std::span<const std::string_view> parts);

  /// `suffix` marks a word's last byte. Without an unknown id, every byte must have a piece.
  void read_pieces(const Json& definition, const std::string& suffix);
  void append_word(std::string_view word, std::vector<std::int32_t>& ids) const;

 private:
  struct Merge {
    std::int32_t rank, id;
  };
  struct Workspace;

  void read_merges(const Json& list);

  std::int32_t unknown_id_ = no_piece;
  std::array<std::int32_t, 256> byte_ids_{}, last_byte_ids_{};
  boost::unordered_flat_map<std::pair<std::int32_t, std::int32_t>, Merge> merges_;
};

/// As GPT-2 and RoBERTa use it: the text stays as it is, and a word takes the space before it.
class ByteLevelBpe final : public BytePairModel {
 public:
  explicit ByteLevelBpe(const Json& definition);

  std::string normalize(std::string_view text) const override { return std::string(text); }
  void append_ids(std::string_view text, std::vector<std::int32_t>& ids) const override;
  std::string join(std::span<const std::string_view> parts) const override { return text_of(parts); }
};

}  // namespace vtx::detail

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/text/impl/byte_pairs.ipp>
#endif
