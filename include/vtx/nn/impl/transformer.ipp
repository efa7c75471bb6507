#include <span>
#include <utility>

#include <vtx/kernels/attention.hpp>
#include <vtx/nn/recompute.hpp>
#include <vtx/nn/transformer.hpp>

namespace vtx {

VTX_INLINE TransformerBlock::TransformerBlock(const TransformerConfig& config, Weights& weights,
                                              const BlockNames& names, std::int64_t number)
    : config_(config) {
  const std::string prefix = std::format("{}{}.", names.prefix, number);
  const std::int64_t width = config.width;
  const auto linear = [&](const char* role, const std::string& name, std::int64_t in, std::int64_t out) {
    return register_module(role, std::make_shared<Linear>(weights, prefix + name, in, out));
  };
  const auto norm = [&](const char* role, const std::string& name) {
    return register_module(role, std::make_shared<LayerNorm>(weights, prefix + name, width, config.epsilon));
  };
  const auto gain = [&](const char* role, const std::string& name) {
    return name.empty() ? at::Tensor()
                        : register_parameter(role, weights.take(prefix + name, {width}), false);
  };

  const Linear query(weights, prefix + names.query, width, width),
      key(weights, prefix + names.key, width, width), value(weights, prefix + names.value, width, width);
  qkv_ =
      register_module("qkv", std::make_shared<Linear>(at::cat({query.weight(), key.weight(), value.weight()}),
                                                      at::cat({query.bias(), key.bias(), value.bias()})));
  output_ = linear("output", names.output, width, width);
  expand_ = linear("expand", names.expand, width, config.inner_width);
  contract_ = linear("contract", names.contract, config.inner_width, width);
  attention_norm_ = norm("attention_norm", names.attention_norm);
  feed_forward_norm_ = norm("feed_forward_norm", names.feed_forward_norm);
  attention_gain_ = gain("attention_gain", names.attention_gain);
  feed_forward_gain_ = gain("feed_forward_gain", names.feed_forward_gain);
}

VTX_INLINE Ragged TransformerBlock::forward(Ragged x, at::ScalarType dtype, Outputs outputs) const {
  const auto branch_input = [&](const LayerNorm& norm) {
    return config_.norm_first ? norm.forward(x.rows, dtype) : x.rows.to(dtype);
  };
  const auto add_branch = [&](const Linear& last, const at::Tensor& input, const at::Tensor& gain,
                              const LayerNorm& norm) {
    x.rows = last.forward(input, {.gain = gain, .residual = x.rows});
    if (!config_.norm_first) x.rows = norm.forward(x.rows);
  };

  const auto qkv = qkv_->forward(branch_input(*attention_norm_)).chunk(3, 1);
  const Ragged keys = x.with(qkv[1]);
  Ragged queries = x.with(qkv[0]);
  if (outputs == Outputs::first_of_each) {
    queries = Ragged::of_equal(queries.first_rows().unsqueeze(1));
    x = queries.with(x.first_rows());
  }
  add_branch(*output_, kernels::attention(queries, keys, qkv[2], config_.heads, config_.causal),
             attention_gain_, *attention_norm_);

  const at::Tensor inner =
      expand_->forward(branch_input(*feed_forward_norm_), {.activation = config_.activation});
  add_branch(*contract_, inner, feed_forward_gain_, *feed_forward_norm_);
  return x;
}

VTX_INLINE Transformer::Transformer(const TransformerConfig& config, Weights& weights,
                                    const BlockNames& names) {
  for (std::int64_t number = 0; number < config.layers; ++number) {
    blocks_.push_back(register_module(std::to_string(number),
                                      std::make_shared<TransformerBlock>(config, weights, names, number)));
  }
}

VTX_INLINE Ragged Transformer::forward(Ragged x, at::ScalarType dtype, Outputs outputs,
                                       std::int64_t first) const {
  const auto firsts = [](const at::Tensor& rows) { return Ragged::of_equal(rows.unsqueeze(1)); };
  if (first == size() && outputs == Outputs::first_of_each) return firsts(x.first_rows());
  for (const auto& block : std::span(blocks_).subspan(first)) {
    const Outputs wanted = block == blocks_.back() ? outputs : Outputs::all;
    if (checkpoints_blocks && at::GradMode::is_enabled()) {
      const at::Tensor rows = recomputed(
          [block, dtype, wanted, offsets = x.offsets](const at::Tensor& input) {
            return block->forward({input, offsets}, dtype, wanted).rows;
          },
          x.rows);
      x = wanted == Outputs::all ? x.with(rows) : firsts(rows);
    } else {
      x = block->forward(std::move(x), dtype, wanted);
    }
  }
  return x;
}

VTX_INLINE Ragged Transformer::stem(Ragged x, at::ScalarType dtype, std::int64_t count) const {
  for (const auto& block : std::span(blocks_).first(count))
    x = block->forward(std::move(x), dtype, Outputs::all);
  return x;
}

}  // namespace vtx
