#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <span>
#include <vector>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/io/npy.hpp>
#include <vtx/media/mfcc.hpp>
#include <vtx/media/sound.hpp>
#include <vtx/media/video_writer.hpp>

#include "support/files.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace vtx;

#ifdef VTX_WITH_FFMPEG

namespace {

float largest_gap(std::span<const float> expected, const float* found) {
  return std::transform_reduce(
      expected.begin(), expected.end(), found, 0.0F,
      [](float a, float b) { return a > b || std::isnan(a) ? a : b; },
      [](float a, float b) { return std::abs(a - b); });
}

}  // namespace

TEST_CASE("MFCC and their slopes equal those of python_speech_features") {
  const auto sound = read_npy(test::fixture("sound/from_2s.npy")),
             expected = read_npy(test::fixture("sound/mfcc.npy"));
  const auto found = mfcc({sound.data(), sound.size()});
  REQUIRE(std::ranges::equal(found.shape(), expected.shape()));
  CHECK(largest_gap({expected.data(), expected.size()}, found.data()) < 1e-3);
}

TEST_CASE("Silence has finite MFCC, a click has one window, and no sound has none") {
  const auto silence = mfcc(std::vector<float>(1000));
  CHECK(std::ranges::all_of(silence.storage(), [](float value) { return std::isfinite(value); }));
  CHECK(mfcc(std::vector{1.0F}).shape(0) == 1);
  CHECK(mfcc({}).shape(0) == 0);
}

TEST_CASE("Stereo AAC is mixed and resampled as the ffmpeg program does it") {
  const auto expected = read_npy(test::fixture("sound/from_2s.npy"));
  const std::vector<float> whole = read_sound({test::fixture("sound/tones.mp4")});
  REQUIRE(whole.size() == 3 * sound_rate_hz);
  CHECK(largest_gap({expected.data(), expected.size()}, &whole[2 * sound_rate_hz]) < 1e-5);
}

TEST_CASE("A range of a clip has the sound of that time") {
  const test::TemporaryFolder folder;
  VideoEncoding encoding{.frame_rate = 2, .options = "g=2", .sound = std::vector<float>(6 * sound_rate_hz)};
  for (std::size_t i = 0; i < encoding.sound.size(); ++i) encoding.sound[i] = i * 1e-5F;
  write_video(folder / "ramp.mkv", 12, [](int) { return Image::black(32, 32); }, encoding);
  CHECK(read_sound({folder / "ramp.mkv"}) == encoding.sound);
  const auto from = encoding.sound.begin();
  CHECK(read_sound({folder / "ramp.mkv", 3.25, 4}) == std::vector(from + 52'000, from + 64'000));
  CHECK_THROWS_WITH(read_sound({folder / "ramp.mkv", 0, 4000}), ContainsSubstring("limit is 3600 s"));
}

TEST_CASE("A silent video has no sound, and a file that is no video is named") {
  CHECK(read_sound({test::fixture("video/open_gop.mp4")}).empty());
  CHECK_THROWS_WITH(read_sound({test::fixture("sound/mfcc.npy")}), ContainsSubstring("mfcc.npy"));
}

#endif
