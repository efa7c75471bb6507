#include <fstream>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/core/parallel.hpp>
#include <vtx/core/random.hpp>
#include <vtx/media/frame_decoder.hpp>
#include <vtx/samplers/one_per_second.hpp>

#include "support/video.hpp"

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinAbs;
using namespace vtx;
using namespace vtx::test;

namespace {

FrameNumbers each_second(const Timeline& timeline) { return OnePerSecond<12>::pick(timeline, {0}); }

FramePicker exactly(const FrameNumbers& frames) {
  return [=](const Timeline&) { return frames; };
}

/// Fails if the index alone does not lead to the frames.
std::int64_t packets_needed(const Path& path, const FrameNumbers& frames) {
  detail::FrameDecoder decoder(path);
  REQUIRE(decoder.decode_selected(frames, [](std::int64_t, AVFrame&) {}));
  return decoder.packets_decoded();
}

/// The most memory that `work` adds to this process, in bytes.
std::int64_t peak_memory_added(const std::function<void()>& work) {
  const auto peak = [] {
    const std::string status = read_bytes("/proc/self/status");
    return 1024 * std::stoll(status.substr(status.find("VmHWM:") + 6));
  };
  REQUIRE(std::ofstream("/proc/self/clear_refs") << "5" << std::flush);  // lowers the peak to the present use
  const std::int64_t before = peak();
  work();
  return peak() - before;
}

}  // namespace

TEST_CASE("Any choice of frames equals decoding them all, in every codec and container") {
  const Path path =
      video_fixture(GENERATE("open_gop.mp4", "open_gop.avi", "open_gop.mkv", "open_gop.flv", "open_gop.h264",
                             "late_start.ts", "hevc_10_bit.mp4", "hevc_layers.mp4", "mpeg4.avi", "mpeg2.mpg",
                             "vp9.webm", "av1.mp4", "animation.gif"));
  INFO(path);
  CHECK_NOTHROW(check_video({path}));
  const Frames all = read_numbered({path});
  REQUIRE(numbers_shown(all) == frame_range(0, 50));
  CHECK(packets_needed(path, frame_range(0, 50)) == 50);
  for (int frame = 0; frame < 50; ++frame) REQUIRE_THAT(all.times_s[frame], WithinAbs(frame / 10.0, 1e-4));

  Random random{1};
  for (std::int64_t frame = 0; frame < 50; ++frame) {
    FrameNumbers picked{frame};
    for (auto more = random.below(4); more > 0; --more) picked.push_back(static_cast<int>(random.below(50)));
    std::ranges::sort(picked);
    CAPTURE(picked);
    packets_needed(path, picked);
    const Frames some = read_numbered({path}, exactly(picked));
    for (int i = 0; i < some.count(); ++i) REQUIRE(frame_image(some, i) == frame_image(all, picked[i]));
  }
}

TEST_CASE("Only the packets that a frame depends on are decoded") {
  // Groups of 12 as IbBbPbBbPbBb, where nothing refers to b. The first keyframe is always decoded.
  const Path path = video_fixture(GENERATE("open_gop.mp4", "open_gop.avi"));
  CHECK(packets_needed(path, {0}) == 1);
  CHECK(packets_needed(path, {8}) == 4);
  CHECK(packets_needed(path, {36, 36}) == 2);
}

TEST_CASE("Seeking through a long file finds the right frames") {
  const TemporaryFolder folder;
  const Path path = folder / GENERATE("long.mp4", "long.mkv", "long.avi", "long.ts", "long.flv");
  INFO(path);
  write_video(path, 1000, numbered_frame, {.options = "g=20"});
  const FrameNumbers picked{3, 250, 251, 519, 999};
  CHECK(numbers_shown(read_numbered({path}, exactly(picked))) ==
        FrameNumbers{3, 250, 251, 519 % 256, 999 % 256});
  CHECK(packets_needed(path, picked) < 80);
}

TEST_CASE("Frames are found by their display times") {
  const auto sampled = [](const char* name) {
    return numbers_shown(read_numbered({video_fixture(name)}, each_second));
  };
  CHECK(sampled("late_start.ts") == FrameNumbers{0, 10, 20, 30, 40});
  CHECK(sampled("three_a_second.mkv") == FrameNumbers{0, 3, 6, 9});
  CHECK(sampled("variable_rate.mkv") == FrameNumbers{0, 4, 4, 10});  // frame 4 stays from 0.4 s to 2.5 s
  CHECK(sampled("edit_list.mp4") == FrameNumbers{15, 25, 35, 45});
  CHECK(sampled("size_change.ts") == FrameNumbers{0, 10});
  CHECK(numbers_shown(read_numbered({video_fixture("size_change.ts")})) == frame_range(0, 20));
  CHECK(read_numbered({video_fixture("bt709.mp4")}, each_second).count() == 1);
}

TEST_CASE("A range holds the frames on display during it") {
  const Path path = video_fixture("open_gop.mp4");
  CHECK(numbers_shown(read_numbered({path, 1.2, 2.0})) == frame_range(12, 20));
  CHECK(numbers_shown(read_numbered({path, 4.55})) == frame_range(45, 50));
  CHECK(numbers_shown(read_numbered({path, 4.5, 5.5})) == frame_range(45, 50));
  const Frames frames = read_numbered({path, 1.25, 3.5}, each_second);
  CHECK(numbers_shown(frames) == FrameNumbers{12, 22, 32});
  CHECK(frames.times_s[0] == 0);
  CHECK_THAT(frames.times_s[1], WithinAbs(0.95, 1e-9));
}

TEST_CASE("A picker's mistakes are errors") {
  const Clip clip{video_fixture("open_gop.mp4")};
  CHECK_THROWS_WITH(read_numbered(clip, exactly({50})), ContainsSubstring("frame 50 of 50"));
  CHECK_THROWS_WITH(read_numbered(clip, exactly({2, 1})), ContainsSubstring("must ascend"));
}

TEST_CASE("Clips are read in parallel, and counted") {
  const std::int64_t before = videos_decoded();
  std::vector<FrameNumbers> shown(16);
  parallel_for(shown.size(), [&](std::size_t i) {
    shown[i] = numbers_shown(read_numbered({video_fixture(i % 3 == 0 ? "mpeg4.avi" : "open_gop.mp4")}));
  });
  check_video({video_fixture("mpeg4.avi")});
  CHECK(shown == std::vector(16, frame_range(0, 50)));
  CHECK(videos_decoded() == before + 16);
}

TEST_CASE("Memory depends neither on a video's length nor on how many were read") {
  const TemporaryFolder folder;
  const auto draw = [](int) { return Image::black(160, 128); };
  const VideoEncoding encoding{.frame_rate = 2, .options = "preset=ultrafast"};
  write_video(folder / "ten_seconds.mp4", 20, draw, encoding);
  write_video(folder / "ten_minutes.mp4", 1200, draw, encoding);  // 37 MB when decoded
  const auto read = [&](const char* name) { read_numbered({folder / name}, each_second); };
  read("ten_seconds.mp4");
  CHECK(peak_memory_added([&] { read("ten_minutes.mp4"); }) < 3'000'000);
  const auto read_many = [&] {
    for (int i = 0; i < 200; ++i) read("ten_seconds.mp4");
  };
  CHECK(peak_memory_added(read_many) < 3'000'000);
}
