#include <algorithm>
#include <utility>
#include <vector>

#include <vtx/encoders/clip_text.hpp>
#include <vtx/encoders/families.hpp>

namespace vtx {

VTX_INLINE ClipText::ClipText(TowerSource& origin, Weights& weights, Tokenizer own_tokenizer)
    : TextTower(std::move(own_tokenizer)) {
  const Json config = families::clip_half(origin.config(), "text");
  const TransformerConfig transformer =
      families::read_transformer(config, {.width = 512,
                                          .layers = 12,
                                          .heads = 8,
                                          .inner_width = 2048,
                                          .activation = kernels::Activation::quick_gelu,
                                          .epsilon = 1e-5,
                                          .causal = true});
  const std::int64_t width = transformer.width;
  shape = {width, transformer.layers, transformer.heads};
  output_width = families::read_size(origin.config(), "projection_dim", 512);
  max_tokens = static_cast<int>(families::read_size(config, "max_position_embeddings", 77));

  const std::string prefix = weights.has("text_model.final_layer_norm.weight") ? "text_model." : "";
  const auto table = [&](const char* name, std::int64_t rows) {
    return weights.take(std::format("{}embeddings.{}_embedding.weight", prefix, name), {rows, width});
  };
  words_ = register_parameter(
      "words", table("token", families::read_vocabulary_size(config, 49408, tokenizer.size())), false);
  positions_ = register_parameter("positions", table("position", max_tokens), false);
  blocks_ = register_module(
      "blocks", std::make_shared<Transformer>(transformer, weights, families::clip_names(prefix)));
  output_norm_ = register_module(
      "output_norm",
      std::make_shared<LayerNorm>(weights, prefix + "final_layer_norm", width, transformer.epsilon));
  projection_ = register_module(
      "projection", std::make_shared<Linear>(weights, "text_projection", width, output_width, false));
}

VTX_INLINE at::Tensor ClipText::embed(const Ragged& ids) const { return look_up(ids, words_, positions_); }

VTX_INLINE Encoded ClipText::finish(const Ragged& ids, const at::Tensor& tokens,
                                    std::int64_t first_block) const {
  const auto dtype = dtype_of(runtime.precision);
  const Ragged states =
      blocks_->forward(ids.with(tokens), allowed_runtime().precision, Outputs::all, first_block);
  const at::Tensor projected =
      projection_->forward(output_norm_->forward(states.rows, dtype), {.widen = true});

  const at::Tensor bounds = index_tensor(ids.offsets, ids.rows);
  const at::Tensor last_ids = ids.rows.index_select(0, bounds.slice(0, 1) - 1);
  // Of equal values, argmax takes the first.
  const at::Tensor ends = ids.padded().eq(last_ids.unsqueeze(1)).to(at::kByte).argmax(1);
  return {projected.index_select(0, bounds.slice(0, 0, -1) + ends), ids.with(projected)};
}

}  // namespace vtx
