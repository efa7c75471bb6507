#include <array>
#include <string>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>

#include <vtx/encoders/towers.hpp>
#include <vtx/kernels/convolution.hpp>

#include "support/tensors.hpp"
#include "support/visual_towers.hpp"

using namespace vtx;
using Catch::Matchers::ContainsSubstring;

namespace {

void check_against_reference(const std::string& checkpoint, const Path& reference_file) {
  INFO(checkpoint);
  const TensorMap reference = read_tensors(reference_file).tensors;
  const auto tower = load_visual_tower(Repository(checkpoint), {});
  const at::Tensor pixels = test::gradient_images(*tower), features = tower->forward(pixels);
  CHECK(test::distance(features, reference.at("features")) < 2e-4);
  REQUIRE(tower->classifier);
  CHECK(test::distance(tower->classifier->logits(features), reference.at("logits")) < 2e-4);

  tower->run_on({.precision = Precision::bf16});
  CHECK(at::cosine_similarity(tower->forward(pixels), features).min().item<double>() > 0.99);
}

}  // namespace

TEST_CASE("ResNet and ResNeXt give the features and logits of Transformers and timm") {
  const std::string name = GENERATE("resnet", "resnet-early", "timm-resnet", "timm-resnext");
  check_against_reference(test::fixture("streams") / name,
                          test::fixture("streams") / (name + ".safetensors"));
}

TEST_CASE("ViT's head gives Transformers' logits") {
  check_against_reference(test::fixture("towers/vit"), test::fixture("streams/vit.safetensors"));
}

// Run with VTX_STREAM_REFERENCES set to a folder that make_streams.py filled.
TEST_CASE("Published classifiers give the features and logits of Transformers and timm", "[.real-streams]") {
  int checked = 0;
  for (const auto& file :
       std::filesystem::directory_iterator(environment_variable("VTX_STREAM_REFERENCES"))) {
    check_against_reference(read_tensors(file).metadata.at("checkpoint"), file);
    ++checked;
  }
  CHECK(checked > 0);
}

TEST_CASE("A classifier has its checkpoint's labels, and is no part of the tower's state") {
  const auto tower = load_visual_tower(Repository(test::fixture("streams/resnet")), {});
  CHECK(tower->classifier->labels() == std::vector<std::string>{"cat", "dog", "guitar"});
  for (const auto& [name, tensor] : state_of(*tower)) CHECK_THAT(name, !ContainsSubstring("classifier"));
  CHECK(load_visual_tower(Repository(test::fixture("streams/timm-resnet")), {})->classifier->labels().at(2) ==
        "c");
}

TEST_CASE("A ResNet in training gives the same features, and frozen use sees its updates") {
  const auto tower = load_visual_tower(Repository(test::fixture("streams/timm-resnext")), {});
  const at::Tensor pixels = test::gradient_images(*tower), frozen = tower->forward(pixels);
  make_trainable(*tower);
  const auto tuned = [&] {
    const at::NoGradGuard no_gradients;
    return tower->forward(pixels);
  };
  const at::Tensor features = tower->forward(pixels);
  CHECK(test::distance(features, frozen) < 1e-4);
  CHECK(test::distance(tuned(), frozen) < 1e-4);

  features.square().mean().backward();
  for (const auto& [name, parameter] : state_of(*tower)) {
    INFO(name);
    CHECK(parameter.grad().any().item<bool>());
    parameter.detach().sub_(parameter.grad(), 0.01);
  }
  CHECK(tuned().square().mean().item<double>() < frozen.square().mean().item<double>());
  CHECK(test::distance(tuned(), tower->forward(pixels)) < 1e-4);
}

TEST_CASE("The tuned convolution and pooling equal the plain ones") {
  at::manual_seed(0);
  const auto [side, stride, groups] =
      GENERATE(std::array{1, 1, 1}, std::array{1, 2, 1}, std::array{3, 2, 4}, std::array{7, 2, 1});
  const auto dtype = GENERATE(at::kFloat, at::kBFloat16);
  const at::Tensor weight = at::randn({20, 12 / groups, side, side}) / side, bias = at::randn({20});
  kernels::PackedConvolution packed;
  for (const std::int64_t frames : {1, 3}) {
    const at::Tensor x = at::randn({frames, 12, 9, 6}).to(dtype);
    CHECK(kernels::max_pool(x).equal(kernels::plain::max_pool(x)));

    const double tolerance = dtype == at::kFloat ? 1e-4 : 0.2;
    kernels::ConvolutionOptions options{stride, groups, /*relu=*/false};
    const at::Tensor linear = kernels::plain::convolution(x, weight, bias, options);
    CHECK(test::distance(kernels::convolution(x, weight, bias, packed, options), linear) < tolerance);
    options = {stride, groups, /*relu=*/true, at::randn_like(linear)};
    const at::Tensor expected = (linear + options.residual).relu();
    CHECK(test::distance(kernels::convolution(x, weight, bias, packed, options), expected) < tolerance);
  }
}

TEST_CASE("A ResNet that vtx would compute wrongly is refused") {
  const auto refusal = [](const std::string& name, const JsonObject& changes) {
    return test::load_changed(test::fixture("streams") / name, changes);
  };
  CHECK_THROWS_WITH(
      refusal("timm-resnet", {{"architecture", "resnet50d"}}),
      ContainsSubstring("'resnet50d' is not supported") && ContainsSubstring("resnext101_32x8d"));
  CHECK_THROWS_WITH(refusal("timm-resnet", {{"model_args", JsonObject{{"output_stride", 8}}}}),
                    ContainsSubstring("output_stride"));
  CHECK_THROWS_WITH(refusal("resnet", {{"hidden_act", "silu"}}), ContainsSubstring("'silu'"));
  CHECK_THROWS_WITH(refusal("resnet", {{"depths", JsonArray{2, 3}}}),
                    ContainsSubstring("encoder.stages.1.layers.2.layer.0.convolution.weight is missing"));
  CHECK_THROWS_WITH(refusal("resnet", {{"hidden_sizes", JsonArray{16384, 16384}}}),
                    ContainsSubstring("has shape"));
  CHECK_THROWS_WITH(ResNet50::load(Repository(test::fixture("streams/resnet")), {}),
                    ContainsSubstring("14 layers"));
}
