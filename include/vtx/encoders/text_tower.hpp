#pragma once

#include <span>
#include <string>
#include <utility>

#include <vtx/encoders/tower.hpp>
#include <vtx/nn/encoded.hpp>
#include <vtx/text/tokenizer.hpp>

namespace vtx {

/// Turns each text into a sentence vector and a vector for each token.
class TextTower : public Tower {
 public:
  explicit TextTower(Tokenizer own_tokenizer) : tokenizer(std::move(own_tokenizer)) {}

  Tokenizer tokenizer;
  int max_tokens = 0;       ///< that the tower can read, special tokens included
  bool lowercases = false;  ///< before tokenising, as some Sentence Transformers do

  /// int64 ids with special tokens, each text cut to `limit` or `max_tokens`, whichever is less.
  Ragged tokenize(std::span<const std::string> texts, int limit) const;

  /// From ids to fp32 vectors that are `output_width` wide.
  virtual Encoded forward(const Ragged& ids) const = 0;

 protected:
  /// Each token's word vector plus its position's. On the CPU the gradient of `words` is sparse, since a
  /// batch has few of them; on a GPU, counting them would make the host wait.
  static at::Tensor look_up(const Ragged& ids, const at::Tensor& words, const at::Tensor& positions);
  TensorMap probe() const override;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/encoders/impl/text_tower.ipp>
#endif
