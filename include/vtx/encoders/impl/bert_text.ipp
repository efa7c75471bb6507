#include <algorithm>
#include <utility>

#include <vtx/encoders/bert_text.hpp>
#include <vtx/encoders/families.hpp>

namespace vtx {

VTX_INLINE BertText::BertText(TowerSource& origin, Weights& weights, Tokenizer own_tokenizer)
    : TextTower(std::move(own_tokenizer)) {
  const Json& config = origin.config();
  const bool is_distilled = origin.model_type() == "distilbert";
  const TransformerConfig transformer = families::read_transformer(
      config,
      {.width = 768, .layers = is_distilled ? 6 : 12, .heads = 12, .inner_width = 3072, .norm_first = false});
  const std::int64_t width = transformer.width;
  shape = {width, transformer.layers, transformer.heads};

  const auto table = [&](const char* name, std::int64_t rows) {
    return weights.take(std::format("embeddings.{}_embeddings.weight", name), {rows, width});
  };
  words_ = register_parameter(
      "words", table("word", families::read_vocabulary_size(config, 30522, tokenizer.size())), false);
  at::Tensor positions = table("position", families::read_size(config, "max_position_embeddings", 512));
  // RoBERTa and XLM-R count positions from after their padding id.
  if (origin.model_type().ends_with("roberta"))
    positions = positions.slice(0, member_or(config, "pad_token_id", 1) + 1);
  // Every token has type 0, which therefore acts as part of its position.
  if (!is_distilled)
    positions = positions + table("token_type", families::read_size(config, "type_vocab_size", 2))[0];
  positions_ = register_parameter("positions", positions, false);
  input_norm_ = register_module(
      "input_norm", std::make_shared<LayerNorm>(weights, "embeddings.LayerNorm", width, transformer.epsilon));
  blocks_ = register_module(
      "blocks",
      std::make_shared<Transformer>(transformer, weights,
                                    is_distilled ? families::distilbert_names() : families::bert_names()));
  pooling_ = register_module("pooling", std::make_shared<SentencePooling>(origin, width));
  output_width = pooling_->output_width();

  const Json sentence_config = origin.optional_json("sentence_bert_config.json");
  max_tokens = static_cast<int>(
      std::min(positions.size(0), member_or(sentence_config, "max_seq_length", positions.size(0))));
  lowercases = member_or(sentence_config, "do_lower_case", false);
}

VTX_INLINE std::vector<at::Tensor> BertText::embedding_parameters() const {
  std::vector<at::Tensor> all = input_norm_->parameters();
  all.insert(all.end(), {words_, positions_});
  return all;
}

VTX_INLINE at::Tensor BertText::embed(const Ragged& ids) const {
  return input_norm_->forward(look_up(ids, words_, positions_));
}

VTX_INLINE Encoded BertText::finish(const Ragged& ids, const at::Tensor& tokens,
                                    std::int64_t first_block) const {
  const auto dtype = dtype_of(runtime.precision);
  return pooling_->forward(
      blocks_->forward(ids.with(tokens), allowed_runtime().precision, Outputs::all, first_block), dtype);
}

VTX_INLINE at::Tensor BertText::first_states(const Ragged& ids, const at::Tensor& shifts) const {
  const at::Tensor tokens = input_norm_->forward(look_up(ids, words_, positions_) + shifts);
  return blocks_->forward(ids.with(tokens), allowed_runtime().precision, Outputs::first_of_each).rows;
}

}  // namespace vtx
