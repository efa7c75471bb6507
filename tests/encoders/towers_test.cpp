#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/encoders/encode_texts.hpp>
#include <vtx/encoders/towers.hpp>

#include "support/retrieval.hpp"
#include "support/tensors.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace vtx;

static_assert(!VisualTowerPolicy<MultilingualBert> && !TextTowerPolicy<ViTB16> && !VisualTowerPolicy<int>);

namespace {

// The inputs of tests/fixtures/make_towers.py.
at::Tensor reference_pixels(const Resize& options) {
  std::vector<at::Tensor> frames;
  for (const int step : {2, 5}) {
    Image image = Image::black(320, 240);
    for (int i = 0; i < std::ssize(image.pixels); ++i)
      image.pixels[i] = i / 3 % 320 + step * (i / 3 / 320) + 85 * (i % 3);
    frames.push_back(at::tensor(resize(image, options).pixels).view({options.size, options.size, 3}));
  }
  return at::stack(frames);
}

std::vector<std::string> reference_texts() {
  const std::string part =
      "Dua anak kecil berlari-lari di pantai, lalu berenang bersama seekor anjing hitam. ";
  return {"Seorang laki-laki sedang bermain gitar di café!", "a dog", "", part + part + part + part};
}

// What `repository` computes under the names that `expected` has, and how far that is from them.
double distance_to_reference(const Repository& repository, const TensorMap& expected, Runtime runtime,
                             bool trainable) {
  TensorMap found;
  if (expected.contains("frames")) {
    const auto tower = load_visual_tower(repository, runtime);
    if (trainable) make_trainable(*tower);
    found["frames"] = tower->forward(reference_pixels(tower->preprocessing.resize));
  }
  if (expected.contains("tokens")) {
    const auto tower = load_text_tower(repository, runtime);
    if (trainable) make_trainable(*tower);
    const Encoded encoded = tower->forward(tower->tokenize(reference_texts(), 32));
    found.insert({{"sentences", encoded.whole}, {"tokens", encoded.parts.rows}});
  }
  std::vector<double> distances;
  for (const auto& [name, tensor] : expected) {
    REQUIRE(found.at(name).requires_grad() == trainable);
    distances.push_back(test::distance(found.at(name), tensor));
  }
  return at::tensor(distances).max().item<double>();
}

Path copy_of_tower(const test::TemporaryFolder& folder, const std::string& name) {
  std::filesystem::copy(test::fixture("towers") / name, folder / name,
                        std::filesystem::copy_options::recursive);
  return folder / name;
}

}  // namespace

TEST_CASE("Every tower matches Transformers, frozen on the tuned path and trainable on the plain one") {
  const std::string name = GENERATE("clip", "vit", "dinov2", "bert", "distilbert", "xlm-roberta");
  CAPTURE(name);
  const TensorMap expected = read_tensors(test::fixture("towers") / (name + ".safetensors")).tensors;
  for (const bool trainable : {false, true}) {
    CHECK(distance_to_reference(test::tiny_tower(name), expected, {}, trainable) < 2e-5);
    CHECK(distance_to_reference(test::tiny_tower(name), expected, {.precision = Precision::bf16}, trainable) <
          0.1);
  }
}

// Hidden, since it downloads gigabytes; docs/towers.md says how to run it.
TEST_CASE("Real checkpoints match Transformers", "[.real]") {
  for (const auto& entry : std::filesystem::directory_iterator(environment_variable("VTX_REFERENCES"))) {
    const TensorFile expected = read_tensors(entry.path());
    const std::string& checkpoint = expected.metadata.at("checkpoint");
    CAPTURE(checkpoint);
    CHECK(distance_to_reference(Repository(checkpoint), expected.tensors, {}, false) < 2e-4);
  }
}

TEST_CASE("Gradients reach every parameter of a trainable tower") {
  const auto visual = load_visual_tower(test::tiny_tower(GENERATE("clip", "dinov2")), {});
  const auto text = load_text_tower(test::tiny_tower("distilbert"), {});
  make_trainable(*visual);
  make_trainable(*text);
  visual->forward(reference_pixels(visual->preprocessing.resize)).square().sum().backward();
  text->forward(text->tokenize(reference_texts(), 32)).whole.square().sum().backward();
  for (const TensorMap& state : {trainable_state_of(*visual), trainable_state_of(*text)}) {
    CHECK(state.size() > 20);
    for (const auto& [name, parameter] : state) {
      CAPTURE(name);
      CHECK((parameter.grad().defined() && parameter.grad().abs().sum().item<double>() > 0));
    }
  }
}

TEST_CASE("A text's vectors do not depend on the other texts, and come back from the cache") {
  const test::TemporaryFolder folder;
  const auto tower = load_text_tower(test::tiny_tower("clip"), {});
  std::vector<std::string> texts;
  for (int copy = 0; copy < 50; ++copy) std::ranges::copy(reference_texts(), std::back_inserter(texts));
  const Encoded all = encode_texts(*tower, texts, 32, TensorCache(folder.path()));
  const Encoded alone = encode_texts(*tower, std::span(texts).last(1), 32);
  CHECK(test::distance(all.slice(199, 200).parts.rows, alone.parts.rows) < 1e-5);
  CHECK(test::distance(all.slice(199, 200).whole, alone.whole) < 1e-5);
  CHECK(test::distance(encode_texts(*tower, texts, 32, TensorCache(folder.path())).whole, all.whole) == 0);
  CHECK(encode_texts(*tower, texts, 8, TensorCache(folder.path())).parts.longest() == 8);
  CHECK(embed_sentences(*tower, {}).size(0) == 0);
}

TEST_CASE("A wrong checkpoint is named, with the cause") {
  const test::TemporaryFolder folder;
  CHECK_THROWS_WITH(load_visual_tower(test::tiny_tower("bert"), {}),
                    ContainsSubstring("towers/bert as a visual tower") && ContainsSubstring("type 'bert'"));
  CHECK_THROWS_WITH(ViTB16::load(test::tiny_tower("vit"), {}),
                    ContainsSubstring("width 32, 2 layers") && ContainsSubstring("expects 768, 12"));

  const Path vit = copy_of_tower(folder, "vit"), weights = vit / "model.safetensors";
  const auto load = [&] { return load_visual_tower(Repository(vit), {}); };
  SECTION("missing and misshapen tensors") {
    TensorFile file = read_tensors(weights);
    file.tensors.erase("vit.layernorm.bias");
    file.tensors["vit.embeddings.cls_token"] = at::zeros({1, 1, 5});
    write_tensors(weights, file);
    CHECK_THROWS_WITH(load(), ContainsSubstring("layernorm.bias is missing") &&
                                  ContainsSubstring("cls_token has shape [1, 1, 5], not [1, 1, 32]"));
  }
  SECTION("a truncated file") {
    std::filesystem::resize_file(weights, 9000);
    CHECK_THROWS_WITH(load(), ContainsSubstring("model.safetensors"));
  }
  SECTION("another format under a pickle's name") {
    std::filesystem::rename(weights, vit / "pytorch_model.bin");
    CHECK_THROWS_WITH(load(), ContainsSubstring("pytorch_model.bin is not a readable PyTorch state"));
  }
  SECTION("an absurd configuration") {
    folder.write("vit/config.json", R"({"model_type": "vit", "num_hidden_layers": 1000000000})");
    CHECK_THROWS_WITH(load(), ContainsSubstring("num_hidden_layers must be from 1 to 256"));
  }
}
