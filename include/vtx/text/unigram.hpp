#pragma once

#include <vtx/core/config.hpp>
#include <vtx/text/character_map.hpp>
#include <vtx/text/subword_model.hpp>

namespace vtx::detail {

/// SentencePiece Unigram (Kudo 2018) as XLM-R uses it: each word, marked with a leading ▁, is cut into the
/// pieces whose log-probabilities have the highest sum.
class Unigram final : public SubwordModel {
 public:
  explicit Unigram(const Json& definition);

  std::string normalize(std::string_view text) const override { return characters_.apply(text); }
  void append_ids(std::string_view text, std::vector<std::int32_t>& ids) const override;
  std::string join(std::span<const std::string_view> parts) const override;
  std::int32_t unknown_id() const override { return unknown_id_; }

 private:
  /// The best way to cut a word up to some byte: its score and its last piece.
  struct Cut {
    double score = 0;
    std::size_t start = 0;
    std::int32_t id = no_piece;
  };
  void append_word(std::string_view word, std::vector<Cut>& best, std::vector<std::int32_t>& ids) const;

  CharacterMap characters_;
  std::vector<double> scores_;
  double unknown_score_;
  std::int32_t unknown_id_;
};

}  // namespace vtx::detail

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/text/impl/unigram.ipp>
#endif
