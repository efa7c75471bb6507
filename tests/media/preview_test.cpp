#include <cmath>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>

#include <vtx/media/duration.hpp>
#include <vtx/media/player.hpp>
#include <vtx/media/preview.hpp>

#include "support/video.hpp"

using namespace vtx;
using namespace vtx::test;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinAbs;

TEST_CASE("An excerpt starts at its moment, in every container") {
  const TemporaryFolder folder;
  for (const char* name : {"open_gop.mp4", "open_gop.avi", "open_gop.mkv", "open_gop.flv", "late_start.ts",
                           "mpeg4.avi", "mpeg2.mpg", "hevc_10_bit.mp4", "vp9.webm", "animation.gif"}) {
    CAPTURE(name);
    const Path excerpt = folder.write("excerpt.mp4", transcode_excerpt(video_fixture(name), 3, 1.5, 640));
    const FrameNumbers shown = numbers_shown(read_numbered({excerpt}));
    // AVI has only decoding times, which are two frames behind where frames are reordered.
    CHECK(std::abs(shown.front() - 30) <= (Path(name).extension() == ".avi" ? 2 : 0));
    CHECK(std::abs(shown.back() - shown.front() - 14) <= 1);
    CHECK(std::ranges::is_sorted(shown));
    CHECK_THAT(measure_duration_s(excerpt), WithinAbs(1.5, 0.05));
  }
}

TEST_CASE("An excerpt ends with its video, and is no larger or faster than a page needs") {
  const TemporaryFolder folder;
  write_video(folder / "fast.avi", 120, [](int) { return Image::black(200, 100); },
              {.frame_rate = 60, .encoder = "mpeg4"});
  CHECK_THAT(stated_duration_s(folder / "fast.avi"), WithinAbs(2, 0.01));
  const Path excerpt = folder.write("excerpt.mp4", transcode_excerpt(folder / "fast.avi", 1, 15, 64));
  CHECK(read_numbered({excerpt}).count() == 30);
  const Image still = read_still(excerpt, 0, 0, 640);
  CHECK(std::pair(still.width, still.height) == std::pair(64, 32));
}

TEST_CASE("An excerpt's sound keeps its place") {
  const TemporaryFolder folder;
  const Path excerpt =
      folder.write("excerpt.mp4", transcode_excerpt(fixture("preview/tone.avi"), 1.5, 2.5, 640));
  detail::Player player(excerpt, 0, preview_time_limit_s, 1);
  std::vector<double> loud_s;
  REQUIRE(player.listen([&](const AVFrame& sound, double time_s) {
    const std::span samples(reinterpret_cast<const float*>(sound.data[0]), sound.nb_samples);
    if (std::ranges::max(samples) > 0.2) loud_s.push_back(time_s);
  }));
  for (double time_s = 0; player.frame_at(time_s) != nullptr;) time_s += 0.1;
  REQUIRE(!loud_s.empty());
  CHECK_THAT(loud_s.front(), WithinAbs(0.5, 0.2));  // MP3 delays it
  CHECK_THAT(loud_s.back() - loud_s.front(), WithinAbs(1, 0.1));
}

TEST_CASE("A still is from its range, and upright") {
  const Image still = read_still(video_fixture("open_gop.mp4"), 2.6, 3.2, 640);
  const std::int64_t number = numbers_shown({numbered_side, {0}, still.pixels}).front();
  CHECK((number >= 26 && number <= 32));

  for (const char* name : {"turned_90.mp4", "turned_180.mp4", "mirrored.mp4"}) {
    CAPTURE(name);
    const Image shown = resize(read_still(video_fixture(name), 0, 0, 640), {.size = 8});
    const Frames expected = read_frames({video_fixture(name)}, every_frame, {.size = 8});
    for (std::size_t i = 0; i < shown.pixels.size(); ++i)
      REQUIRE(std::abs(shown.pixels[i] - expected.pixels[i]) < 8);
  }
}

TEST_CASE("A preview of what is no video names the file") {
  const Path sound = video_fixture("audio_only.m4a");
  CHECK_THROWS_WITH(read_still(sound, 0, 0, 64), ContainsSubstring("audio_only.m4a"));
  CHECK_THROWS_WITH(transcode_excerpt(sound, 0, 1, 64), ContainsSubstring("audio_only.m4a"));
  CHECK(stated_duration_s(sound) == 0);
}
