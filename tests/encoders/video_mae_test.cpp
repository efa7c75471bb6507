#include <array>
#include <string>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>

#include <vtx/encoders/encode_clips.hpp>
#include <vtx/encoders/video_features.hpp>
#include <vtx/samplers/one_per_second.hpp>
#include <vtx/samplers/uniform.hpp>

#include "support/tensors.hpp"
#include "support/video.hpp"
#include "support/visual_towers.hpp"

using namespace vtx;
using Catch::Matchers::ContainsSubstring;

TEST_CASE("VideoMAE gives Transformers' feature and logits") {
  const TensorMap reference = read_tensors(test::fixture("streams/videomae.safetensors")).tensors;
  const auto tower = load_visual_tower(Repository(test::fixture("streams/videomae")), {});
  const at::Tensor clip = test::gradient_images(*tower).index_select(0, at::tensor({0, 1, 1, 1}));
  const at::Tensor feature = tower->forward(clip);
  CHECK(test::distance(feature, reference.at("features")) < 2e-5);
  CHECK(test::distance(tower->classifier->logits(feature), reference.at("logits")) < 2e-5);
  CHECK(test::distance(tower->forward(clip.flip(0)), feature) > 1e-2);
  CHECK_THROWS_WITH(tower->forward(clip.slice(0, 1)), ContainsSubstring("the 4 frames of one clip"));

  tower->run_on({.precision = Precision::bf16});
  CHECK(at::cosine_similarity(tower->forward(clip), feature).item<double>() > 0.999);
}

TEST_CASE("A VideoMAE that was only pretrained is refused") {
  CHECK_THROWS_WITH(test::load_changed(test::fixture("streams/videomae"), {{"use_mean_pooling", false}}),
                    ContainsSubstring("fine-tuned"));
}

TEST_CASE("A motion tower takes its own frames, through the cache, and follows the appearance features") {
  const test::TemporaryFolder folder;
  const TensorCache cache(folder / "cache");
  const std::string motion = test::fixture("streams/videomae");
  const std::array clips{Clip{test::video_fixture("mpeg4.avi")}};
  const VideoFeatures features({.appearance = test::fixture("streams/resnet"), .motion = motion},
                               frame_sampling<OnePerSecond<12>>(), {});
  Problems problems;
  const PooledFeatures pooled = features.extract(clips, cache, problems);

  const auto tower = load_visual_tower(Repository(motion), {});
  const at::Tensor expected =
      tower->forward(FrameSource{frame_sampling<Uniform<4>>()}.decode(clips[0], tower->preprocessing.resize));
  CHECK(test::distance(pooled.visual.slice(1, 32), expected) < 1e-5);
  CHECK(test::distance(pooled.classes.slice(1, 3), tower->classifier->probabilities(expected)) < 1e-5);

  const std::int64_t decoded = videos_decoded();
  CHECK(features.extract(clips, cache, problems).visual.equal(pooled.visual));
  CHECK(videos_decoded() == decoded);
  const VideoFeatures loaded = VideoFeatures::load(features.save_to(folder / "model"), folder / "model", {});
  CHECK(loaded.extract(clips, TensorCache::none(), problems).classes.equal(pooled.classes));
  CHECK(problems.empty());
}
