#include <vtx/encoders/families.hpp>
#include <vtx/encoders/sentence_pooling.hpp>

namespace vtx {

VTX_INLINE SentencePooling::SentencePooling(TowerSource& origin, std::int64_t width) : width_(width) {
  const Json stages = origin.optional_json("modules.json");
  if (stages.is_null()) return;
  for (const Json& stage : from_json<JsonArray>(stages, "modules.json")) {
    const auto type = member<std::string>(stage, "type"), folder = member<std::string>(stage, "path");
    const auto config = [&] {
      Json read = origin.optional_json(folder + "/config.json");
      if (read.is_null()) throw Error("{}/config.json is missing", folder);
      return read;
    };
    if (type.ends_with(".Pooling")) {
      read_pooling(config());
    } else if (type.ends_with(".Dense") && !normalises_) {
      add_dense(config(), *origin.weights(folder));
    } else if (type.ends_with(".Normalize")) {
      normalises_ = true;
    } else if (!type.ends_with(".Transformer") || !folder.empty()) {
      throw Error("modules.json: the stage {} in '{}' is not supported", type, folder);
    }
  }
}

VTX_INLINE void SentencePooling::read_pooling(const Json& config) {
  constexpr std::string_view flag = "pooling_mode_";
  auto modes = member_or<std::string>(config, "pooling_mode", "");
  for (const auto& entry : from_json<JsonObject>(config, "the pooling configuration")) {
    if (entry.key().starts_with(flag) && entry.value() == true) modes += entry.key().substr(flag.size());
  }
  takes_first_ = modes == "cls" || modes == "cls_token";
  if (!takes_first_ && modes != "mean" && modes != "mean_tokens") {
    throw Error("the pooling '{}' is not supported; the mean and the first token are", modes);
  }
}

VTX_INLINE void SentencePooling::add_dense(const Json& config, Weights& weights) {
  const auto function = member_or<std::string>(config, "activation_function", "torch.nn.Tanh");
  if (!function.ends_with(".Tanh") && !function.ends_with(".Identity")) {
    throw Error("the activation {} is not supported in a dense stage", function);
  }
  const std::int64_t in = std::exchange(width_, families::read_size(config, "out_features", 0));
  const auto layer = std::make_shared<Linear>(weights, "linear", in, width_, member_or(config, "bias", true));
  weights.finish();
  dense_.emplace_back(register_module(std::to_string(dense_.size()), layer),
                      function.ends_with(".Tanh") ? kernels::Activation::tanh : kernels::Activation::none);
}

VTX_INLINE Encoded SentencePooling::forward(Ragged tokens, at::ScalarType dtype) const {
  at::Tensor sentences = takes_first_ ? tokens.first_rows() : tokens.means();
  for (const auto& [layer, activation] : dense_) {
    sentences = layer->forward(sentences.to(dtype), {.activation = activation, .widen = true});
    tokens.rows = layer->forward(tokens.rows.to(dtype), {.activation = activation, .widen = true});
  }
  if (normalises_) return {unit_length(sentences), tokens.with(unit_length(tokens.rows))};
  return {sentences, std::move(tokens)};
}

}  // namespace vtx
