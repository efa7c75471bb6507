#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <vtx/kernels/ragged.hpp>
#include <vtx/kernels/runtime.hpp>
#include <vtx/kernels/token_merging.hpp>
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

/// What a block's products read: a float type, or such activations rounded to 8 bits.
struct Arithmetic {
  Arithmetic(at::ScalarType float_type) : dtype(float_type) {}
  Arithmetic(Precision precision) : dtype(dtype_of(precision)), int8(precision == Precision::int8) {}

  at::ScalarType dtype;
  bool int8 = false;
};

/// The one transformer block: self-attention, then a feed-forward layer.
class TransformerBlock : public Module {
 public:
  TransformerBlock(const TransformerConfig& config, Weights& weights, const BlockNames& names,
                   std::int64_t number);

  /// x is fp32 [rows, width] and may be overwritten.
  Ragged forward(Ragged x, Arithmetic arithmetic, Outputs outputs) const;
  /// The same with `removed` tokens merged away between the two halves, or all but the first dropped.
  kernels::SizedTokens forward(const kernels::SizedTokens& x, Arithmetic arithmetic, Outputs outputs,
                               std::int64_t removed) const;
  const TransformerConfig& config() const { return config_; }

 private:
  struct Attended {
    Ragged x;
    at::Tensor keys;
  };
  Attended attend(Ragged x, Arithmetic arithmetic, Outputs outputs, const at::Tensor& sizes = {}) const;
  at::Tensor feed_forward(const at::Tensor& x, Arithmetic arithmetic) const;
  at::Tensor branch_input(const at::Tensor& x, const LayerNorm& norm, Arithmetic arithmetic) const;
  at::Tensor after_branch(const at::Tensor& sum, const LayerNorm& norm) const;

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
  Ragged forward(Ragged x, Arithmetic arithmetic, Outputs outputs = Outputs::all,
                 std::int64_t first = 0) const;
  /// The same for sequences of one length, of which block i merges away `schedule[i]` tokens.
  kernels::SizedTokens forward_merging(const Ragged& x, Arithmetic arithmetic,
                                       std::span<const std::int64_t> schedule, Outputs outputs = Outputs::all,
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
