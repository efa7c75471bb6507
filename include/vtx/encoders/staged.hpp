#pragma once

#include <cstdint>
#include <vector>

#include <vtx/nn/encoded.hpp>
#include <vtx/nn/transformer.hpp>

namespace vtx {

/// A tower made of embeddings, transformer blocks and whatever reads them. Fine-tuning can freeze its stem,
/// which is the embeddings and the first blocks, compute that once, and run only the rest.
class Staged {
 public:
  virtual ~Staged() = default;
  /// All parameters below the first block.
  virtual std::vector<at::Tensor> embedding_parameters() const = 0;
  virtual Transformer& blocks() const = 0;
};

/// `forward(pixels)` is `finish(embed(pixels), 0)`.
class StagedVisual : public Staged {
 public:
  /// The first block's input: fp32 tokens, one sequence a frame.
  virtual Ragged embed(const at::Tensor& pixels) const = 0;
  /// The features, from the input of block `first_block`, which may be overwritten.
  virtual at::Tensor finish(Ragged tokens, std::int64_t first_block) const = 0;
};

/// `forward(ids)` is `finish(ids, embed(ids), 0)`.
class StagedText : public Staged {
 public:
  /// The first block's input, fp32 [ids, width].
  virtual at::Tensor embed(const Ragged& ids) const = 0;
  /// The features, from the input of block `first_block`, which may be overwritten.
  virtual Encoded finish(const Ragged& ids, const at::Tensor& tokens, std::int64_t first_block) const = 0;
};

}  // namespace vtx
