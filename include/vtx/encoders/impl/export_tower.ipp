#include <map>
#include <string>
#include <utility>

#include <ATen/ATen.h>

#include <vtx/encoders/export_tower.hpp>
#include <vtx/encoders/families.hpp>
#include <vtx/text/subword_model.hpp>

namespace vtx {
namespace detail {

// Moves a tower's tensors from its own names to a checkpoint's.
class RenamedTensors {
 public:
  explicit RenamedTensors(const Tower& tower) : own_(state_of(tower)), layers_(tower.shape.layers) {}

  bool has(const std::string& name) const { return own_.contains(name); }
  at::Tensor take(const std::string& name) {
    const auto found = own_.extract(name);
    if (found.empty()) throw Error("a tower lacks the tensor {}, which its model type has", name);
    return found.mapped().detach().cpu();
  }
  void put(const std::string& name, at::Tensor tensor) { renamed_[name] = std::move(tensor); }

  /// The weight and the bias, where the layer has them.
  void layer(const std::string& from, const std::string& to) {
    for (const char* part : {".weight", ".bias"}) {
      if (has(from + part)) put(to + part, take(from + part));
    }
  }

  void blocks(const BlockNames& names) {
    for (std::int64_t number = 0; number < layers_; ++number) {
      const auto from = std::format("blocks.{}.", number), to = std::format("{}{}.", names.prefix, number);
      for (const char* part : {".weight", ".bias"}) {
        const auto thirds = take(from + "qkv" + part).chunk(3);
        put(to + names.query + part, thirds[0]);
        put(to + names.key + part, thirds[1]);
        put(to + names.value + part, thirds[2]);
      }
      layer(from + "output", to + names.output);
      layer(from + "expand", to + names.expand);
      layer(from + "contract", to + names.contract);
      layer(from + "attention_norm", to + names.attention_norm);
      layer(from + "feed_forward_norm", to + names.feed_forward_norm);
      if (names.attention_gain.empty()) continue;
      put(to + names.attention_gain, take(from + "attention_gain"));
      put(to + names.feed_forward_gain, take(from + "feed_forward_gain"));
    }
  }

  /// What was put since the last call.
  void write(const Path& folder) {
    write_tensors(folder / "model.safetensors", {std::exchange(renamed_, {}), {{"format", "pt"}}});
  }
  void finish() const {
    if (!own_.empty()) throw Error("Transformers has no place for the tensor {}", own_.begin()->first);
  }

 private:
  TensorMap own_, renamed_;
  std::int64_t layers_;
};

// Not write_json, which shortens 1.0 to 1: Transformers refuses an integer where it expects a float.
VTX_INLINE void write_config(const Path& file, const Json& config) {
  write_atomically(file, boost::json::serialize(config));
}

// The configuration of the Transformers class that holds the tower. `classes` has one for each model type.
VTX_INLINE JsonObject exported_config(const Tower& tower, std::string_view half,
                                      const std::map<std::string, const char*>& classes) {
  if (!tower.source)
    throw Error("its {} tower is not a checkpoint, so Transformers has no class for it", half);
  const TowerSource& source = *tower.source;
  const bool is_whole_clip = source.model_type() == "clip";
  const std::string type = is_whole_clip ? std::format("clip_{}_model", half) : source.model_type();
  if (!classes.contains(type)) {
    std::string known;
    for (const auto& each : classes) known += (known.empty() ? "" : ", ") + each.first;
    throw Error("its {} tower has the model type '{}'; those that can be exported are {}", half, type, known);
  }
  auto config = from_json<JsonObject>(families::clip_half(source.config(), half), "config.json");
  for (const char* stale : {"_name_or_path", "id2label", "label2id", "torch_dtype"}) config.erase(stale);
  if (is_whole_clip) config["projection_dim"] = tower.output_width;
  config["model_type"] = type;
  config["architectures"] = JsonArray{classes.at(type)};
  config["dtype"] = "float32";
  return config;
}

VTX_INLINE Json image_processor_settings(const Preprocessing& preprocessing) {
  const Resize& resize = preprocessing.resize;
  const bool crops = resize.short_side != 0;
  const JsonObject square{{"height", resize.size}, {"width", resize.size}};
  JsonObject settings{{"image_processor_type", crops ? "CLIPImageProcessor" : "ViTImageProcessor"},
                      {"size", square},
                      {"resample", resize.filter == Filter::bilinear ? 2 : 3},
                      {"do_center_crop", crops},
                      {"image_mean", to_json(preprocessing.mean)},
                      {"image_std", to_json(preprocessing.deviation)}};
  if (crops) {
    settings["size"] = JsonObject{{"shortest_edge", resize.short_side}};
    settings["crop_size"] = square;
  }
  return settings;
}

// Transformers would guess the class from the model's type, which is wrong for a borrowed vocabulary.
VTX_INLINE void name_tokenizer_class(const Tokenizer& tokenizer, const Path& folder) {
  const Path file = folder / "tokenizer_config.json", definition = folder / "tokenizer.json";
  Json config = std::filesystem::exists(file) ? read_json(file) : JsonObject();
  if (find_member(config, "tokenizer_class") != nullptr) return;
  const bool is_unigram =
      std::filesystem::exists(definition) && subword_model_type(read_json(definition)) == "Unigram";
  config.as_object()["tokenizer_class"] = is_unigram               ? "XLMRobertaTokenizer"
                                          : tokenizer.unknown_id() ? "BertTokenizer"
                                                                   : "CLIPTokenizer";
  write_config(file, config);
}

// The tokeniser and the settings of Sentence Transformers.
VTX_INLINE void copy_text_settings(const TowerSource& source, const Path& folder) {
  for (const std::string& name : source.files()) {
    if (name == "config.json" || name.contains(".safetensors") || name.contains(".bin")) continue;
    if (Path(name).is_absolute() || *Path(name).lexically_normal().begin() == "..")
      throw Error("its text tower uses {}, which is outside the tower's folder", name);
    write_atomically(folder / name, MappedFile(source.file(name)).bytes());
  }
}

VTX_INLINE void write_dense_stages(TowerSource& source, RenamedTensors& tensors, const Path& folder) {
  const Json stages = source.optional_json("modules.json");
  if (stages.is_null()) return;
  int number = 0;
  for (const Json& stage : stages.as_array()) {
    if (!member<std::string>(stage, "type").ends_with(".Dense")) continue;
    tensors.layer(std::format("pooling.{}", number++), "linear");
    tensors.write(folder / member<std::string>(stage, "path"));
  }
}

// Undoes what BertText does to positions: it drops XLM-R's first rows, and adds token type 0 to the rest.
VTX_INLINE void rename_bert_embeddings(TowerSource& source, RenamedTensors& tensors) {
  at::Tensor positions = tensors.take("positions");
  if (source.model_type() != "distilbert") {
    const auto original = source.weights();
    const auto table = [&](const char* name, const char* size, std::int64_t usual) {
      return original->take(name, {families::read_size(source.config(), size, usual), positions.size(1)});
    };
    const at::Tensor types = table("embeddings.token_type_embeddings.weight", "type_vocab_size", 2),
                     all = table("embeddings.position_embeddings.weight", "max_position_embeddings", 512);
    tensors.put("embeddings.token_type_embeddings.weight", types);
    positions = at::cat({all.slice(0, 0, all.size(0) - positions.size(0)), positions - types[0]});
  }
  tensors.put("embeddings.position_embeddings.weight", positions);
  tensors.put("embeddings.word_embeddings.weight", tensors.take("words"));
  tensors.layer("input_norm", "embeddings.LayerNorm");
}

}  // namespace detail

VTX_INLINE JsonObject export_tower(const VisualTower& tower, const Path& folder) {
  JsonObject config = detail::exported_config(tower, "vision",
                                              {{"clip_vision_model", "CLIPVisionModelWithProjection"},
                                               {"dinov2", "Dinov2Model"},
                                               {"vit", "ViTModel"}});
  const bool is_clip = config["model_type"] == "clip_vision_model",
             is_dino = config["model_type"] == "dinov2";
  config["image_size"] = tower.preprocessing.resize.size;  // for which the positions were interpolated

  detail::RenamedTensors tensors(tower);
  const std::int64_t width = tower.shape.width;
  const std::int64_t patch = families::read_size(config, "patch_size", is_clip ? 32 : is_dino ? 14 : 16);
  const at::Tensor kernel =
      tensors.take("patches.weight").reshape({width, patch, patch, 3}).permute({0, 3, 1, 2});
  if (is_clip) {
    tensors.put("vision_model.embeddings.patch_embedding.weight", kernel);
    tensors.put("vision_model.embeddings.class_embedding", tensors.take("class_token"));
    tensors.put("vision_model.embeddings.position_embedding.weight", tensors.take("positions"));
    tensors.layer("input_norm", "vision_model.pre_layrnorm");
    tensors.blocks(families::clip_names("vision_model."));
    tensors.layer("output_norm", "vision_model.post_layernorm");
    if (!tensors.has("projection.weight")) config["architectures"] = JsonArray{"CLIPVisionModel"};
    tensors.layer("projection", "visual_projection");
  } else {
    tensors.put("embeddings.patch_embeddings.projection.weight", kernel);
    tensors.layer("patches", "embeddings.patch_embeddings.projection");
    tensors.put("embeddings.cls_token", tensors.take("class_token").view({1, 1, width}));
    tensors.put("embeddings.position_embeddings", tensors.take("positions").unsqueeze(0));
    if (is_dino) tensors.put("embeddings.mask_token", at::zeros({1, width}));  // only pretraining reads it
    tensors.blocks(is_dino ? families::dinov2_names() : families::vit_names());
    tensors.layer("output_norm", "layernorm");
  }
  tensors.finish();
  tensors.write(folder);
  detail::write_config(folder / "config.json", config);
  detail::write_config(folder / "preprocessor_config.json",
                       detail::image_processor_settings(tower.preprocessing));
  return {{"round_crop_to_even", tower.preprocessing.resize.round_crop_to_even}};
}

VTX_INLINE JsonObject export_tower(const TextTower& tower, const Path& folder) {
  JsonObject config = detail::exported_config(tower, "text",
                                              {{"bert", "BertModel"},
                                               {"clip_text_model", "CLIPTextModelWithProjection"},
                                               {"distilbert", "DistilBertModel"},
                                               {"xlm-roberta", "XLMRobertaModel"}});
  TowerSource source = *tower.source;
  detail::copy_text_settings(source, folder);
  detail::name_tokenizer_class(tower.tokenizer, folder);

  detail::RenamedTensors tensors(tower);
  if (config["model_type"] == "clip_text_model") {
    const auto ends = tower.tokenizer.encode("", 2);
    config["bos_token_id"] = ends.front();
    config["eos_token_id"] = ends.back();
    tensors.put("text_model.embeddings.token_embedding.weight", tensors.take("words"));
    tensors.put("text_model.embeddings.position_embedding.weight", tensors.take("positions"));
    tensors.blocks(families::clip_names("text_model."));
    tensors.layer("output_norm", "text_model.final_layer_norm");
    tensors.layer("projection", "text_projection");
  } else {
    detail::write_dense_stages(source, tensors, folder);
    detail::rename_bert_embeddings(source, tensors);
    tensors.blocks(source.model_type() == "distilbert" ? families::distilbert_names()
                                                       : families::bert_names());
  }
  tensors.finish();
  tensors.write(folder);
  detail::write_config(folder / "config.json", config);
  return {{"max_tokens", tower.max_tokens}, {"lowercase", tower.lowercases}};
}

}  // namespace vtx
