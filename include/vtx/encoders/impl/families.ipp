#include <vtx/encoders/families.hpp>

namespace vtx::families {

VTX_INLINE BlockNames vit_names() {
  return {.prefix = "encoder.layer.",
          .query = "attention.attention.query",
          .key = "attention.attention.key",
          .value = "attention.attention.value",
          .output = "attention.output.dense",
          .attention_norm = "layernorm_before",
          .expand = "intermediate.dense",
          .contract = "output.dense",
          .feed_forward_norm = "layernorm_after"};
}

VTX_INLINE BlockNames dinov2_names() {
  BlockNames names = vit_names();
  names.attention_norm = "norm1";
  names.expand = "mlp.fc1";
  names.contract = "mlp.fc2";
  names.feed_forward_norm = "norm2";
  names.attention_gain = "layer_scale1.lambda1";
  names.feed_forward_gain = "layer_scale2.lambda1";
  return names;
}

VTX_INLINE BlockNames bert_names() {
  BlockNames names = vit_names();
  names.query = "attention.self.query";
  names.key = "attention.self.key";
  names.value = "attention.self.value";
  names.attention_norm = "attention.output.LayerNorm";
  names.feed_forward_norm = "output.LayerNorm";
  return names;
}

VTX_INLINE BlockNames distilbert_names() {
  return {"transformer.layer.", "attention.q_lin", "attention.k_lin", "attention.v_lin",  "attention.out_lin",
          "sa_layer_norm",      "ffn.lin1",        "ffn.lin2",        "output_layer_norm"};
}

VTX_INLINE BlockNames clip_names(const std::string& prefix) {
  return {prefix + "encoder.layers.",
          "self_attn.q_proj",
          "self_attn.k_proj",
          "self_attn.v_proj",
          "self_attn.out_proj",
          "layer_norm1",
          "mlp.fc1",
          "mlp.fc2",
          "layer_norm2"};
}

VTX_INLINE std::int64_t read_size(const Json& config, std::string_view key, std::int64_t fallback,
                                  std::int64_t limit) {
  const auto size = member_or(config, key, fallback);
  if (size < 1 || size > limit) throw Error("{} must be from 1 to {}, not {}", key, limit, size);
  return size;
}

VTX_INLINE std::int64_t read_vocabulary_size(const Json& config, std::int64_t fallback, std::int64_t tokens) {
  const std::int64_t rows = read_size(config, "vocab_size", fallback, 1 << 22);
  if (tokens > rows) throw Error("the tokeniser has {} tokens, but the model only {}", tokens, rows);
  return rows;
}

VTX_INLINE TransformerConfig read_transformer(const Json& config, TransformerConfig defaults) {
  // The second names are DistilBERT's.
  const auto key = [&](const char* usual, const char* other) {
    return find_member(config, other) ? other : usual;
  };
  TransformerConfig read = defaults;
  read.width = read_size(config, key("hidden_size", "dim"), defaults.width, 1 << 13);
  read.layers = read_size(config, key("num_hidden_layers", "n_layers"), defaults.layers, 256);
  read.heads = read_size(config, key("num_attention_heads", "n_heads"), defaults.heads);
  read.inner_width = find_member(config, "mlp_ratio") != nullptr
                         ? read.width * read_size(config, "mlp_ratio", 4, 16)
                         : read_size(config, key("intermediate_size", "hidden_dim"), defaults.inner_width);
  read.epsilon = member_or(config, "layer_norm_eps", defaults.epsilon);
  if (read.width % read.heads != 0)
    throw Error("{} heads do not divide the width {}", read.heads, read.width);

  const auto activation = member_or<std::string>(config, key("hidden_act", "activation"), "");
  if (activation == "gelu") {
    read.activation = kernels::Activation::gelu;
  } else if (activation == "quick_gelu") {
    read.activation = kernels::Activation::quick_gelu;
  } else if (activation == "relu") {
    read.activation = kernels::Activation::relu;
  } else if (!activation.empty()) {
    throw Error("the activation '{}' is not supported; gelu, quick_gelu and relu are", activation);
  }
  if (member_or<std::string>(config, "position_embedding_type", "absolute") != "absolute") {
    throw Error("relative position embeddings are not supported");
  }
  return read;
}

VTX_INLINE Json clip_half(const Json& config, std::string_view half) {
  if (member_or<std::string>(config, "model_type", "") != "clip") return config;
  for (const char* suffix : {"_config_dict", "_config"}) {  // old checkpoints have both, and the first counts
    if (const Json* found = find_member(config, std::string(half) + suffix)) return *found;
  }
  return JsonObject();
}

}  // namespace vtx::families
