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

VTX_INLINE at::Tensor TransformerBlock::branch_input(const at::Tensor& x, const LayerNorm& norm,
                                                     Arithmetic arithmetic) const {
  return config_.norm_first ? norm.forward(x, arithmetic.dtype) : x.to(arithmetic.dtype);
}

VTX_INLINE at::Tensor TransformerBlock::after_branch(const at::Tensor& sum, const LayerNorm& norm) const {
  return config_.norm_first ? sum : norm.forward(sum);
}

VTX_INLINE TransformerBlock::Attended TransformerBlock::attend(Ragged x, Arithmetic arithmetic,
                                                               Outputs outputs,
                                                               const at::Tensor& sizes) const {
  const auto qkv =
      qkv_->forward(branch_input(x.rows, *attention_norm_, arithmetic), {.int8 = arithmetic.int8})
          .chunk(3, 1);
  const Ragged keys = x.with(qkv[1]);
  Ragged queries = x.with(qkv[0]);
  if (outputs == Outputs::first_of_each) {
    queries = Ragged::of_equal(queries.first_rows().unsqueeze(1));
    x = queries.with(x.first_rows());
  }
  const at::Tensor mixed = sizes.defined()
                               ? kernels::proportional_attention(queries, keys, qkv[2], config_.heads, sizes)
                               : kernels::attention(queries, keys, qkv[2], config_.heads, config_.causal);
  x.rows = after_branch(
      output_->forward(mixed, {.gain = attention_gain_, .residual = x.rows, .int8 = arithmetic.int8}),
      *attention_norm_);
  return {std::move(x), keys.rows};
}

VTX_INLINE at::Tensor TransformerBlock::feed_forward(const at::Tensor& x, Arithmetic arithmetic) const {
  const at::Tensor inner = expand_->forward(branch_input(x, *feed_forward_norm_, arithmetic),
                                            {.activation = config_.activation, .int8 = arithmetic.int8});
  return after_branch(
      contract_->forward(inner, {.gain = feed_forward_gain_, .residual = x, .int8 = arithmetic.int8}),
      *feed_forward_norm_);
}

VTX_INLINE Ragged TransformerBlock::forward(Ragged x, Arithmetic arithmetic, Outputs outputs) const {
  x = attend(std::move(x), arithmetic, outputs).x;
  x.rows = feed_forward(x.rows, arithmetic);
  return x;
}

VTX_INLINE kernels::SizedTokens TransformerBlock::forward(const kernels::SizedTokens& x,
                                                          Arithmetic arithmetic, Outputs outputs,
                                                          std::int64_t removed) const {
  TORCH_CHECK(!config_.causal, "the tokens of a causal transformer cannot be merged");
  const std::int64_t count = x.sizes.size(0), length = x.sizes.size(1);
  const auto [attended, keys] = attend(Ragged::of_equal(x.values), arithmetic, outputs, x.sizes.flatten());
  const at::Tensor values = attended.rows.view({count, -1, config_.width});
  kernels::SizedTokens kept =
      outputs == Outputs::first_of_each
          ? kernels::SizedTokens{values, x.sizes.slice(1, 0, 1)}
          : kernels::merge_tokens({values, x.sizes}, keys.view({count, length, config_.heads, -1}), removed);
  kept.values = feed_forward(kept.values.flatten(0, 1), arithmetic).view_as(kept.values);
  return kept;
}

VTX_INLINE Transformer::Transformer(const TransformerConfig& config, Weights& weights,
                                    const BlockNames& names) {
  for (std::int64_t number = 0; number < config.layers; ++number) {
    blocks_.push_back(register_module(std::to_string(number),
                                      std::make_shared<TransformerBlock>(config, weights, names, number)));
  }
}

VTX_INLINE Ragged Transformer::forward(Ragged x, Arithmetic arithmetic, Outputs outputs,
                                       std::int64_t first) const {
  const auto firsts = [](const at::Tensor& rows) { return Ragged::of_equal(rows.unsqueeze(1)); };
  if (first == size() && outputs == Outputs::first_of_each) return firsts(x.first_rows());
  for (const auto& block : std::span(blocks_).subspan(first)) {
    const Outputs wanted = block == blocks_.back() ? outputs : Outputs::all;
    if (checkpoints_blocks && at::GradMode::is_enabled()) {
      const at::Tensor rows = recomputed(
          [block, arithmetic, wanted, offsets = x.offsets](const at::Tensor& input) {
            return block->forward({input, offsets}, arithmetic, wanted).rows;
          },
          x.rows);
      x = wanted == Outputs::all ? x.with(rows) : firsts(rows);
    } else {
      x = block->forward(std::move(x), arithmetic, wanted);
    }
  }
  return x;
}

VTX_INLINE kernels::SizedTokens Transformer::forward_merging(const Ragged& x, Arithmetic arithmetic,
                                                             std::span<const std::int64_t> schedule,
                                                             Outputs outputs, std::int64_t first) const {
  TORCH_CHECK(std::ssize(schedule) == size(), "the schedule must have a count for each block");
  const std::int64_t length = x.longest();
  kernels::SizedTokens tokens{x.rows.view({x.size(), length, x.rows.size(1)}),
                              at::ones({x.size(), length}, x.rows.options())};
  if (first == size() && outputs == Outputs::first_of_each)
    return {tokens.values.slice(1, 0, 1), tokens.sizes.slice(1, 0, 1)};
  for (std::int64_t block = first; block < size(); ++block) {
    tokens = blocks_[block]->forward(tokens, arithmetic, block + 1 == size() ? outputs : Outputs::all,
                                     schedule[block]);
  }
  return tokens;
}

VTX_INLINE Ragged Transformer::stem(Ragged x, at::ScalarType dtype, std::int64_t count) const {
  for (const auto& block : std::span(blocks_).first(count))
    x = block->forward(std::move(x), dtype, Outputs::all);
  return x;
}

}  // namespace vtx
