#include <algorithm>
#include <array>
#include <vector>

#include <boost/scope/scope_exit.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>

#include <vtx/core/parallel.hpp>
#include <vtx/encoders/encode_clips.hpp>
#include <vtx/encoders/load.hpp>
#include <vtx/encoders/video_features.hpp>
#include <vtx/io/npy.hpp>
#include <vtx/samplers/uniform.hpp>

#include "support/tensors.hpp"
#include "support/video.hpp"

using namespace vtx;
using Catch::Matchers::ContainsSubstring;

namespace {

std::vector<Sample> three_samples() {
  return {{"a", {test::video_fixture("mpeg4.avi")}},
          {"b", {test::video_fixture("bt709.mp4")}},
          {"c", {test::video_fixture("odd_size.webm")}}};
}

VideoFeatures features_of(const VideoFeatureOptions& options) {
  return {options, frame_sampling<Uniform<3>>(), {}};
}

PooledFeatures pooled_without_problems(const VideoFeatures& features, std::span<const Sample> samples,
                                       const TensorCache& cache = TensorCache::none()) {
  Problems problems;
  PooledFeatures pooled = features.extract(samples, cache, problems);
  problems.throw_if_any("the samples");
  return pooled;
}

/// Rows for the clips c, a and b, in that order.
Path write_feature_table(const test::TemporaryFolder& folder, const std::string& name,
                         const at::Tensor& rows) {
  folder.write("ids.txt", "c\na\nb\n");
  write_npy(folder / name, std::span(rows.const_data_ptr<float>(), rows.numel()), rows.sizes());
  return folder / name;
}

}  // namespace

TEST_CASE("Pooled features average the frames' features and probabilities") {
  const std::string vit = test::fixture("towers/vit");
  const auto samples = three_samples();
  const VideoFeatures features = features_of({.appearance = vit});
  const PooledFeatures pooled = pooled_without_problems(features, samples);
  CHECK(features.visual_width() == 32);
  CHECK(features.class_labels().at(4) == "LABEL_4");

  const auto tower = load_visual_tower(Repository(vit), {});
  const at::Tensor frames = tower->forward(
      FrameSource{frame_sampling<Uniform<3>>()}.decode(samples[0].clip, tower->preprocessing.resize));
  const TensorMap stored = read_tensors(Path(vit) / "model.safetensors").tensors;
  const at::Tensor logits = at::linear(frames, stored.at("classifier.weight").to(at::kFloat),
                                       stored.at("classifier.bias").to(at::kFloat));
  CHECK(test::distance(pooled.visual[0], frames.mean(0)) < 1e-5);
  CHECK(test::distance(pooled.classes[0], logits.softmax(1).mean(0)) < 1e-5);
}

TEST_CASE("A tower without a classifier gives no classes") {
  const VideoFeatures features = features_of({.appearance = test::fixture("towers/dinov2")});
  CHECK(features.class_count() == 0);
  CHECK(pooled_without_problems(features, three_samples()).classes.sizes() == at::IntArrayRef{3, 0});
  CHECK(pooled_without_problems(features, {}).visual.sizes() == at::IntArrayRef{0, 32});
}

TEST_CASE("A clip's pooled features do not depend on other clips, threads, the cache or saving") {
  const test::TemporaryFolder folder;
  const TensorCache cache(folder / "cache");
  const auto samples = three_samples();
  const VideoFeatures features = features_of({.appearance = test::fixture("towers/vit")});
  const PooledFeatures together = pooled_without_problems(features, samples, cache);

  const std::int64_t decoded = videos_decoded();
  CHECK(pooled_without_problems(features, samples, cache).classes.equal(together.classes));
  CHECK(videos_decoded() == decoded);

  const VideoFeatures loaded = VideoFeatures::load(features.save_to(folder / "model"), folder / "model", {});
  const boost::scope::scope_exit restore([threads = thread_count()] { set_thread_count(threads); });
  set_thread_count(1);
  const SerialOperations serial;
  for (std::int64_t row = 0; row < 3; ++row) {
    Problems problems;
    const PooledFeatures alone = loaded.extract(std::array{samples[row].clip}, TensorCache::none(), problems);
    CHECK(alone.visual[0].equal(together.visual[row]));
    CHECK(alone.classes[0].equal(together.classes[row]));
  }
}

TEST_CASE("An unreadable clip is one problem, and the others are pooled") {
  auto samples = three_samples();
  samples[1].clip.path = test::video_fixture("audio_only.m4a");
  Problems problems;
  const PooledFeatures pooled = features_of({.appearance = test::fixture("towers/vit")})
                                    .extract(samples, TensorCache::none(), problems);
  REQUIRE(problems.list().size() == 1);
  CHECK_THAT(problems.list()[0], ContainsSubstring("audio_only.m4a"));
  CHECK_FALSE(pooled.visual[1].any().item<bool>());
  CHECK(pooled.visual[2].any().item<bool>());
}

TEST_CASE("Imported features follow the towers', and such a model refuses raw video") {
  const test::TemporaryFolder folder;
  const at::Tensor visual = at::randn({3, 6}), semantic = at::rand({3, 2}), order = at::tensor({1, 2, 0});
  const VideoFeatures features =
      features_of({.appearance = test::fixture("towers/vit"),
                   .imported_visual = {write_feature_table(folder, "v.npy", visual)},
                   .imported_semantic = {write_feature_table(folder, "s.npy", semantic)}});
  const auto samples = three_samples();
  const VideoFeatures loaded = VideoFeatures::load(features.save_to(folder / "model"), folder / "model", {});
  const PooledFeatures pooled = pooled_without_problems(loaded, samples);
  CHECK(pooled.visual.slice(1, 32).equal(visual.index_select(0, order)));
  CHECK(pooled.classes.slice(1, 5).equal(semantic.index_select(0, order)));
  CHECK(loaded.visual_width() == 38);
  CHECK(loaded.class_count() == 7);

  write_feature_table(folder, "v.npy", at::zeros({3, 9}));
  CHECK_THROWS_WITH(pooled_without_problems(loaded, samples), ContainsSubstring("9 wide, but they were 6"));
  std::filesystem::remove(folder / "v.npy");
  Problems problems;
  CHECK_THROWS_WITH(loaded.extract(std::array{samples[0].clip}, TensorCache::none(), problems),
                    ContainsSubstring("cannot describe a raw video") && ContainsSubstring("v.npy"));
}

TEST_CASE("Imported features alone need no video") {
  const test::TemporaryFolder folder;
  const VideoFeatures features =
      features_of({.imported_visual = {write_feature_table(folder, "v.npy", at::ones({3, 4}))}});
  CHECK_FALSE(features.reads_video());
  CHECK(pooled_without_problems(features, std::array{Sample{.id = "b"}}).visual.equal(at::ones({1, 4})));
}

TEST_CASE("Video features need a visual source, and motion needs a tower that sees it") {
  CHECK_THROWS_WITH(features_of({}), ContainsSubstring("no visual features"));
  CHECK_THROWS_WITH(features_of({.motion = test::fixture("towers/vit")}),
                    ContainsSubstring("sees no motion"));
}
