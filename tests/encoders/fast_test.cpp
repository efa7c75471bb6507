#include <memory>
#include <string>
#include <vector>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include <vtx/encoders/encode_texts.hpp>
#include <vtx/encoders/fast.hpp>

#include "support/retrieval.hpp"
#include "support/tensors.hpp"
#include "support/visual_towers.hpp"

using namespace vtx;

namespace {

// The tiny ViT on 12 by 12 patches, which are enough to merge.
struct ManyPatches {
  test::TemporaryFolder folder;
  Repository checkpoint = [&] {
    std::filesystem::copy(test::fixture("towers") / "vit", folder.path());
    write_json(folder / "preprocessor_config.json", {{"size", 96}});
    return Repository(folder.path());
  }();

  std::shared_ptr<VisualTower> load(Runtime runtime) const { return load_visual_tower(checkpoint, runtime); }
};

double lowest_cosine(const at::Tensor& a, const at::Tensor& b) {
  return at::cosine_similarity(a, b).min().item<double>();
}

template <class T>
concept CanBeFast = requires { typename Fast<T>; };
static_assert(CanBeFast<AnyVisual> && CanBeFast<AnyText> && !CanBeFast<clip::ViTB32>);

}  // namespace

TEST_CASE_METHOD(ManyPatches, "Fast features are near the exact ones, under keys of their own") {
  const auto exact = load({}), rounded = load({.precision = Precision::int8}),
             fast = Fast<AnyVisual>::load(checkpoint, {});
  const at::Tensor images = test::gradient_images(*exact);
  CHECK(lowest_cosine(rounded->forward(images), exact->forward(images)) > 0.998);
  CHECK(lowest_cosine(fast->forward(images), exact->forward(images)) > 0.98);
  CHECK(rounded->identity() != exact->identity());
  CHECK(fast->identity() != rounded->identity());
  CHECK(test::distance(fast->forward(images.slice(0, 1)), fast->forward(images).slice(0, 1)) == 0);
}

TEST_CASE("Merging copies of a token changes nothing") {
  const ManyPatches many;
  const auto exact = many.load({}), merging = many.load({.merges_tokens = true});
  // Two colours, one on a quarter of the image, and no positions to tell patches apart.
  const at::Tensor image = at::full({1, 96, 96, 3}, 200, at::kByte);
  image.slice(1, 0, 24).select(3, 0).zero_();
  for (const auto& tower : {exact, merging}) {
    const at::Tensor positions = state_of(*tower).at("positions");
    positions.set_data(at::zeros_like(positions));
  }
  CHECK(merging->identity() != exact->identity());
  CHECK(test::distance(merging->forward(image), exact->forward(image)) < 1e-4);
}

TEST_CASE("A tower with few tokens is only rounded") {
  const std::string family = GENERATE("dinov2", "clip");
  const auto exact = load_visual_tower(test::tiny_tower(family), {}),
             rounded = load_visual_tower(test::tiny_tower(family), {.precision = Precision::int8}),
             fast = load_visual_tower(test::tiny_tower(family), Runtime().fast());
  const at::Tensor images = test::gradient_images(*exact);
  CHECK(fast->identity() == rounded->identity());
  CHECK(lowest_cosine(fast->forward(images), exact->forward(images)) > 0.998);
}

TEST_CASE("Text towers run in int8") {
  const std::string family = GENERATE("bert", "clip");
  const std::vector<std::string> texts{"Seekor kucing tidur.", "A man plays the guitar on a stage"};
  const auto vectors = [&](Precision precision) {
    return embed_sentences(*load_text_tower(test::tiny_tower(family), {.precision = precision}), texts);
  };
  const at::Tensor rounded = vectors(Precision::int8);
  CHECK(lowest_cosine(rounded, vectors(Precision::fp32)) > 0.998);
  for (const Precision other : {Precision::fp32, Precision::bf16})
    CHECK(test::distance(rounded, vectors(other)) > 0);
}

TEST_CASE_METHOD(ManyPatches, "A saved tower runs as it did, and one in training takes no shortcut") {
  const auto tower = load(Runtime().fast());
  const Runtime exact{.precision =
                          dtype_of(Precision::int8) == at::kFloat ? Precision::fp32 : Precision::bf16};
  const at::Tensor images = test::gradient_images(*tower);
  const at::NoGradGuard no_gradients;
  const auto reopened = [&] {
    const test::TemporaryFolder saved;
    const Json model{{"visual", tower->save_to(saved.path(), "visual")}};
    return open_saved_tower(model, saved.path(), "visual", exact, load_visual_tower)->forward(images);
  };
  const at::Tensor exact_features = load(exact)->forward(images);
  CHECK(test::distance(tower->forward(images), exact_features) > 0);
  CHECK(test::distance(reopened(), tower->forward(images)) == 0);

  state_of(*tower).at("output_norm.weight").requires_grad_();
  CHECK(test::distance(tower->forward(images), exact_features) == 0);
  CHECK(test::distance(reopened(), exact_features) == 0);
}
