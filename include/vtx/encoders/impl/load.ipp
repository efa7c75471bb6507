#include <algorithm>
#include <span>
#include <utility>

#include <vtx/encoders/bert_text.hpp>
#include <vtx/encoders/clip_text.hpp>
#include <vtx/encoders/load.hpp>
#include <vtx/encoders/resnet.hpp>
#include <vtx/encoders/video_mae.hpp>
#include <vtx/encoders/vision_transformer.hpp>

namespace vtx {
namespace detail {

template <class Base>
struct TowerFamily {
  std::string_view model_type;
  std::shared_ptr<Base> (*build)(TowerSource&, Weights&);
};

template <class Type>
std::shared_ptr<VisualTower> build_visual_tower(TowerSource& source, Weights& weights) {
  return std::make_shared<Type>(source, weights);
}

template <class Type>
std::shared_ptr<TextTower> build_text_tower(TowerSource& source, Weights& weights) {
  return std::make_shared<Type>(source, weights, source.tokenizer());
}

// The checkpoint whose embeddings this one's can be compared with. An untrained half of CLIP has an output
// projection of its own, and so learns the other half's space.
VTX_INLINE std::string embedding_space(const TowerSource& source) {
  const auto without_revision = [](const std::string& name) { return name.substr(0, name.rfind('@')); };
  const std::string name = source.repository().pinned();
  if (source.model_type() == "clip") return Path(name).is_absolute() ? name : without_revision(name);
  // Distilled to imitate that CLIP's text tower (Reimers and Gurevych 2020).
  if (without_revision(name) == "sentence-transformers/clip-ViT-B-32-multilingual-v1")
    return "openai/clip-vit-base-patch32";
  return "";
}

template <class Base>
std::shared_ptr<Base> load_tower(TowerSource source, Runtime runtime, std::string_view role,
                                 std::initializer_list<TowerFamily<Base>> families) {
  const std::string name = source.repository().name();
  try {
    // timm's own config.json has no model type, and Transformers calls the same files "timm_wrapper".
    const bool is_timm =
        source.model_type() == "timm_wrapper" ||
        (source.model_type().empty() && find_member(source.config(), "architecture") != nullptr);
    const std::string type = is_timm ? "timm" : source.model_type();
    const auto* family = std::ranges::find(families, type, &TowerFamily<Base>::model_type);
    if (family == families.end()) {
      std::string known;
      for (const auto& each : families)
        known += std::format("{}{}", known.empty() ? "" : ", ", each.model_type);
      throw Error("config.json has the model type '{}'; a {} tower must be one of {}", type, role, known);
    }
    const auto weights = source.weights();
    auto tower = family->build(source, *weights);
    weights->finish();
    tower->space = embedding_space(source);
    tower->source = std::move(source);
    tower->run_on(runtime);
    return tower;
  } catch (const Error& failure) {
    throw Error("cannot load {} as a {} tower: {}", name, role, failure.what());
  }
}

}  // namespace detail

VTX_INLINE std::shared_ptr<VisualTower> load_visual_tower(TowerSource source, Runtime runtime) {
  const auto transformer = detail::build_visual_tower<VisionTransformer>,
             resnet = detail::build_visual_tower<ResNet>;
  return detail::load_tower<VisualTower>(std::move(source), runtime, "visual",
                                         {{"clip", transformer},
                                          {"clip_vision_model", transformer},
                                          {"dinov2", transformer},
                                          {"resnet", resnet},
                                          {"timm", resnet},
                                          {"videomae", detail::build_visual_tower<VideoMae>},
                                          {"vit", transformer}});
}

VTX_INLINE std::shared_ptr<TextTower> load_text_tower(TowerSource source, Runtime runtime) {
  const auto bert = detail::build_text_tower<BertText>, clip = detail::build_text_tower<ClipText>;
  return detail::load_tower<TextTower>(std::move(source), runtime, "text",
                                       {{"bert", bert},
                                        {"clip", clip},
                                        {"clip_text_model", clip},
                                        {"distilbert", bert},
                                        {"xlm-roberta", bert}});
}

}  // namespace vtx
