#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <vtx/kernels/ragged.hpp>
#include <vtx/nn/layers.hpp>

namespace vtx {

struct TransformerConfig {
  std::int64_t width, layers, heads, inner_width;
  kernels::Activation activation = kernels::Activation::gelu;
  double epsilon = 1e-12;
  bool norm_first = true;  ///< x + f(norm(x)), as in ViT; otherwise norm(x + f(x)), as in BERT
  bool causal = false;
};

/// What a family of checkpoints calls a block's parts, after `prefix` and the block's number.
struct BlockNames {
  std::string prefix, query, key, value, output, attention_norm, expand, contract, feed_forward_norm;
  std::string attention_gain = {}, feed_forward_gain = {};  ///< LayerScale, where there is any
};

/// Which outputs the caller will read.
enum class Outputs { all, first_of_each };

/// The one transformer block: self-attention, then a feed-forward layer.
class TransformerBlock : public Module {
 public:
  TransformerBlock(const TransformerConfig& config, Weights& weights, const BlockNames& names,
                   std::int64_t number);

  /// x is fp32 [rows, width] and may be overwritten. Products read `dtype`.
  Ragged forward(Ragged x, at::ScalarType dtype, Outputs outputs) const;
  const TransformerConfig& config() const { return config_; }

 private:
  TransformerConfig config_;
  std::shared_ptr<Linear> qkv_, output_, expand_, contract_;
  std::shared_ptr<LayerNorm> attention_norm_, feed_forward_norm_;
  at::Tensor attention_gain_, feed_forward_gain_;
};

class Transformer : public Module {
 public:
  Transformer(const TransformerConfig& config, Weights& weights, const BlockNames& names);

  /// As TransformerBlock::forward, from block `first` on. For `first_of_each` the last block works on those
  /// rows alone.
  Ragged forward(Ragged x, at::ScalarType dtype, Outputs outputs = Outputs::all,
                 std::int64_t first = 0) const;
  /// The first `count` blocks alone.
  Ragged stem(Ragged x, at::ScalarType dtype, std::int64_t count) const;

  std::int64_t size() const { return std::ssize(blocks_); }
  const TransformerBlock& operator[](std::int64_t block) const { return *blocks_[block]; }

  /// While gradients are on, each block keeps only its input and runs again in the backward pass.
  bool checkpoints_blocks = false;

 private:
  std::vector<std::shared_ptr<TransformerBlock>> blocks_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/nn/impl/transformer.ipp>
#endif
