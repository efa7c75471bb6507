#pragma once

#include <vtx/core/config.hpp>
#include <vtx/text/subword_model.hpp>

namespace vtx::detail {

/// BERT's tokeniser: words and single punctuation marks, each cut greedily into the longest known pieces.
class WordPiece final : public SubwordModel {
 public:
  explicit WordPiece(const Json& definition);

  std::string normalize(std::string_view text) const override;
  void append_ids(std::string_view text, std::vector<std::int32_t>& ids) const override;
  std::string join(std::span<const std::string_view> parts) const override;
  std::int32_t unknown_id() const override { return unknown_id_; }

 private:
  void append_word(std::string_view word, std::vector<std::int32_t>& ids) const;

  bool lowercase_, strip_accents_, isolate_chinese_;
  std::string continuation_;
  int max_word_characters_;
  std::int32_t unknown_id_;
};

}  // namespace vtx::detail

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/text/impl/wordpiece.ipp>
#endif
