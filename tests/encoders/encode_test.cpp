#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/encoders/encode_clips.hpp>
#include <vtx/media/video.hpp>
#include <vtx/samplers/one_per_second.hpp>
#include <vtx/samplers/uniform.hpp>

#include "support/retrieval.hpp"
#include "support/tensors.hpp"

#ifdef VTX_WITH_FFMPEG

using Catch::Matchers::ContainsSubstring;
using namespace vtx;

namespace {

// An encoder whose "code" can be edited while its weights and settings stay the same.
class MeanColour : public VisualTower {
 public:
  explicit MeanColour(double gain) : gain_(gain) {
    output_width = 3;
    preprocessing.resize.size = 8;
  }
  at::Tensor forward(const at::Tensor& pixels) const override {
    return gain_ * pixels.to(at::kFloat).mean({1, 2});
  }

 private:
  double gain_;
};

struct EncodedFolder {
  test::TemporaryFolder folder;
  std::vector<Clip> clips{{folder / "a.mp4"}, {folder / "b.mp4"}};
  FrameSource source{frame_sampling<OnePerSecond<12>>(), TensorCache(folder / "cache")};
  Problems problems;
  Ragged features;

  EncodedFolder() {
    test::write_colour_clip(clips[0].path, 1, 14);
    test::write_colour_clip(clips[1].path, 2, 3);
  }

  std::int64_t decodes(const VisualTower& tower) {
    const std::int64_t before = videos_decoded();
    features = encode_clips(tower, clips, source, problems);
    return videos_decoded() - before;
  }
};

}  // namespace

TEST_CASE_METHOD(EncodedFolder,
                 "Clips encoded in batches on several threads equal one pass over their frames") {
  const auto tower = load_visual_tower(test::tiny_tower("vit"), {});
  tower->batch_frames = 5;
  decodes(*tower);
  CHECK(features.offsets == std::vector<std::int64_t>{0, 12, 15});
  for (const int clip : {0, 1}) {
    CHECK(test::distance(features.slice(clip, clip + 1).rows,
                         tower->forward(source.decode(clips[clip], tower->preprocessing.resize))) < 1e-5);
  }
}

TEST_CASE_METHOD(EncodedFolder,
                 "The cache misses exactly when something that features depend on has changed") {
  auto tower = load_visual_tower(test::tiny_tower("vit"), {});
  REQUIRE(decodes(*tower) == 2);
  const at::Tensor first = features.rows;
  CHECK(decodes(*load_visual_tower(test::tiny_tower("vit"), {})) == 0);
  CHECK(test::distance(features.rows, first) == 0);

  SECTION("the video") {
    test::write_colour_clip(clips[1].path, 4, 3);
    CHECK(decodes(*tower) == 1);
  }
  SECTION("the range") {
    clips[0].end_s = 5;
    CHECK(decodes(*tower) == 1);
  }
  SECTION("the sampler") {
    source.sampling = frame_sampling<Uniform<12>>();
    CHECK(decodes(*tower) == 2);
  }
  SECTION("the sampler's code") {
    source.sampling.pick = Uniform<12>::pick;
    CHECK(decodes(*tower) == 2);
  }
  SECTION("the preprocessing") {
    tower->preprocessing.resize.filter = Filter::bicubic;
    CHECK(decodes(*tower) == 2);
  }
  SECTION("the precision") {
    tower->run_on({.precision = Precision::bf16});
    CHECK(decodes(*tower) == 2);
  }
  SECTION("the weights") {
    make_trainable(*tower);
    REQUIRE(decodes(*tower) == 2);
    state_of(*tower).at("class_token").detach()[0].add_(1);
    CHECK(decodes(*tower) == 2);
  }
  SECTION("the encoder's code") {
    REQUIRE(decodes(MeanColour(1)) == 2);
    CHECK(decodes(MeanColour(1)) == 0);
    CHECK(decodes(MeanColour(2)) == 2);
  }
  SECTION("an entry's content") {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder / "cache")) {
      if (!entry.is_regular_file()) continue;
      std::string bytes = read_bytes(entry.path());
      ++bytes.back();
      write_atomically(entry.path(), bytes);
    }
    CHECK(decodes(*tower) == 2);
    CHECK(test::distance(features.rows, first) == 0);
  }
}

TEST_CASE_METHOD(EncodedFolder,
                 "Unreadable clips are all named, get no features, and do not stop the others") {
  clips.insert(clips.begin(), {{folder / "absent.mp4"}, {folder.write("empty.mp4", "")}});
  decodes(MeanColour(1));
  CHECK(features.offsets == std::vector<std::int64_t>{0, 0, 0, 12, 15});
  CHECK_THROWS_WITH(problems.throw_if_any("set"),
                    ContainsSubstring("absent.mp4") && ContainsSubstring("empty.mp4"));
}

TEST_CASE_METHOD(EncodedFolder, "Non-finite features stop the encoding") {
  CHECK_THROWS_WITH(decodes(MeanColour(1e300)), ContainsSubstring("non-finite features"));
}

#endif
