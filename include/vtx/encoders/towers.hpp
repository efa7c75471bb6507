#pragma once

#include <concepts>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <vtx/encoders/load.hpp>

namespace vtx {

/// A type that stands for a tower. `checkpoint` names it, and is empty if the user must; `load` opens that
/// checkpoint.
template <class T, class Base>
concept TowerPolicy = requires(const Repository& repository, Runtime runtime) {
  { T::checkpoint } -> std::convertible_to<std::string_view>;
  { T::load(repository, runtime) } -> std::convertible_to<std::shared_ptr<Base>>;
};
template <class T>
concept VisualTowerPolicy = TowerPolicy<T, VisualTower>;
template <class T>
concept TextTowerPolicy = TowerPolicy<T, TextTower>;

/// Any supported checkpoint, chosen at run time with --visual or --text.
struct AnyVisual {
  static constexpr std::string_view checkpoint{};
  static constexpr auto load = load_visual_tower;
};
struct AnyText {
  static constexpr std::string_view checkpoint{};
  static constexpr auto load = load_text_tower;
};

/// The base of a named tower, which refuses a checkpoint of another shape.
template <class Any, TowerShape Shape>
struct Pretrained {
  static constexpr TowerShape shape = Shape;

  static auto load(TowerSource source, Runtime runtime) {
    auto tower = Any::load(std::move(source), runtime);
    if (const TowerShape found = tower->shape; found != shape) {
      throw Error(
          "{}: config.json gives width {}, {} layers and {} heads, but its type expects {}, {} and {}",
          tower->source->repository().name(), found.width, found.layers, found.heads, shape.width,
          shape.layers, shape.heads);
    }
    return tower;
  }
};

struct ViTB16 : Pretrained<AnyVisual, {768, 12, 12}> {
  static constexpr std::string_view checkpoint = "google/vit-base-patch16-224";
};
struct DinoV2Small : Pretrained<AnyVisual, {384, 12, 6}> {
  static constexpr std::string_view checkpoint = "facebook/dinov2-small";
};
struct ResNet50 : Pretrained<AnyVisual, {.width = 2048, .layers = 50}> {
  static constexpr std::string_view checkpoint = "microsoft/resnet-50";
};
struct VideoMaeBase : Pretrained<AnyVisual, {768, 12, 12}> {
  static constexpr std::string_view checkpoint = "MCG-NJU/videomae-base-finetuned-kinetics";
};
struct MultilingualBert : Pretrained<AnyText, {768, 12, 12}> {
  static constexpr std::string_view checkpoint = "google-bert/bert-base-multilingual-cased";
};
struct MultilingualClipText : Pretrained<AnyText, {768, 6, 12}> {
  static constexpr std::string_view checkpoint = "sentence-transformers/clip-ViT-B-32-multilingual-v1";
};
struct MultilingualMiniLm : Pretrained<AnyText, {384, 12, 12}> {
  static constexpr std::string_view checkpoint =
      "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";
};
struct XlmRoberta : Pretrained<AnyText, {768, 12, 12}> {
  static constexpr std::string_view checkpoint = "FacebookAI/xlm-roberta-base";
};

/// A WordPiece vocabulary of Indonesian (Wilie et al. 2020), for an untrained text tower.
struct IndoBertVocabulary {
  static constexpr std::string_view checkpoint = "indobenchmark/indobert-base-p1";
};

/// The architecture of `Tower` with weights drawn from the run's seed, so that its own are never fetched. A
/// text tower uses the tokeniser of `Vocabulary`. --visual and --text give another architecture, and --text
/// its tokeniser with it.
template <class Tower, class Vocabulary = Tower>
struct Untrained {
  using Architecture = Tower;
  static constexpr std::string_view vocabulary = Vocabulary::checkpoint;
};

/// What a dual encoder takes as a tower: a checkpoint's type, that type `Untrained`, or a class of your own.
template <class T, class Base>
concept RetrievalTower =
    TowerPolicy<T, Base> || TowerPolicy<typename T::Architecture, Base> || OwnTowerPolicy<T, Base>;

template <class VisualType, class TextType>
struct Towers {
  using Visual = VisualType;
  using Text = TextType;
};

template <class T>
concept TowerPair =
    RetrievalTower<typename T::Visual, VisualTower> && RetrievalTower<typename T::Text, TextTower>;

namespace clip {

struct VisionB32 : Pretrained<AnyVisual, {768, 12, 12}> {
  static constexpr std::string_view checkpoint = "openai/clip-vit-base-patch32";
};
struct VisionB16 : Pretrained<AnyVisual, {768, 12, 12}> {
  static constexpr std::string_view checkpoint = "openai/clip-vit-base-patch16";
};
template <class Vision>
struct TextOf : Pretrained<AnyText, {512, 12, 8}> {
  static constexpr std::string_view checkpoint = Vision::checkpoint;
};

using ViTB32 = Towers<VisionB32, TextOf<VisionB32>>;
using ViTB16 = Towers<VisionB16, TextOf<VisionB16>>;

}  // namespace clip

static_assert(VisualTowerPolicy<AnyVisual> && VisualTowerPolicy<ViTB16> &&
              VisualTowerPolicy<clip::ViTB32::Visual>);
static_assert(TextTowerPolicy<AnyText> && TextTowerPolicy<MultilingualBert> &&
              TextTowerPolicy<clip::ViTB32::Text>);
static_assert(TowerPair<Towers<Untrained<ViTB16>, Untrained<clip::ViTB16::Text, IndoBertVocabulary>>>);

}  // namespace vtx
