#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/core/random.hpp>
#include <vtx/media/frame_decoder.hpp>

#include "support/video.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace vtx;
using namespace vtx::test;

namespace {

void check_refused(const Clip& clip, const std::string& cause) {
  CHECK_THROWS_WITH(check_video(clip), ContainsSubstring(clip.path.string()) && ContainsSubstring(cause));
  CHECK_THROWS_WITH(read_numbered(clip), ContainsSubstring(clip.path.string()) && ContainsSubstring(cause));
}

detail::PacketIndex index_of(const Path& path) {
  detail::Demuxer demuxer(path);
  return detail::index_packets(demuxer);
}

}  // namespace

TEST_CASE("A file without video is refused by name and cause") {
  const TemporaryFolder folder;
  check_refused({folder / "absent.mp4"}, "No such file");
  check_refused({folder.path()}, "not a regular file");
  check_refused({folder.write("nothing.mp4", "")}, "is empty");
  check_refused({folder.write("page.mp4", "<html>Not found</html>")}, "not a video file");
  check_refused({video_fixture("audio_only.m4a")}, "only audio");
  check_refused({video_fixture("cover_art.m4a")}, "only cover art");
}

TEST_CASE("A truncated file is refused wherever it was cut") {
  const TemporaryFolder folder;
  const char* name = GENERATE("open_gop.mp4", "av1.mp4", "open_gop.avi", "open_gop.mkv", "vp9.webm");
  const std::string bytes = read_bytes(video_fixture(name));
  const auto before_last_packet =
      static_cast<std::size_t>(index_of(video_fixture(name)).packets.back().file_offset);
  for (const std::size_t kept : {bytes.size() / 2, before_last_packet, before_last_packet + 5}) {
    check_refused({folder.write(name, bytes.substr(0, kept))}, "truncated");
  }
}

TEST_CASE("A range outside the video is refused") {
  const Path path = video_fixture("open_gop.mp4");
  check_refused({path, 5}, "starts at 5 s, past the end of the video at 5.00 s");
  check_refused({path, 1, 6.5}, "ends at 6.5 s, past the end");
  check_refused({path, 2, 2}, "not after its start");
  check_refused({path, -1}, "expected 0 or more");
}

TEST_CASE("A header that promises more frames than exist is not believed") {
  const TemporaryFolder folder;
  std::string bytes = read_bytes(video_fixture("open_gop.avi"));
  for (const std::size_t frame_count_at : {bytes.find("avih") + 24, bytes.find("strh") + 40}) {
    REQUIRE(bytes[frame_count_at] == 50);
    bytes[frame_count_at] = 120;
  }
  CHECK(numbers_shown(read_numbered({folder.write("boastful.avi", bytes)})) == frame_range(0, 50));
}

TEST_CASE("An index that marks the wrong keyframes still gives the right frames") {
  const TemporaryFolder folder;
  std::string bytes = read_bytes(video_fixture("open_gop.mp4"));
  bytes[bytes.find("stss") + 23] += 1;  // the third sync sample
  const Path path = folder.write("misleading.mp4", bytes);
  const Frames all = read_numbered({video_fixture("open_gop.mp4")});
  for (std::int64_t frame = 20; frame < 36; ++frame) {
    const Frames one = read_numbered({path}, [=](const Timeline&) { return FrameNumbers{frame}; });
    CHECK(frame_image(one, 0) == frame_image(all, frame));
  }
}

TEST_CASE("A damaged frame is an error, not patched up") {
  const TemporaryFolder folder;
  const Path path = folder / "noise.mp4";
  const auto noise = [](int number) {
    Image image = Image::black(64, 64);
    Random random{static_cast<std::uint64_t>(number)};
    for (std::uint8_t& level : image.pixels) level = random.below(256);
    return image;
  };
  write_video(path, 30, noise, {.encoder = GENERATE("libx264", "mpeg4"), .options = "g=10:bf=0"});
  const Frames intact = read_numbered({path});
  const detail::IndexedPacket victim = index_of(path).packets[10];
  std::string bytes = read_bytes(path);
  std::fill_n(bytes.begin() + victim.file_offset + victim.size / 4, victim.size / 2, 0);
  folder.write("noise.mp4", bytes);

  const auto read = [&](std::int64_t frame) {
    return frame_image(read_numbered({path}, [=](const Timeline&) { return FrameNumbers{frame}; }), 0);
  };
  CHECK_THROWS_WITH(read(10), ContainsSubstring("noise.mp4: the video is damaged near"));
  CHECK(read(25) == frame_image(intact, 25));
}

TEST_CASE("Files with altered bytes give frames or an error") {
  const TemporaryFolder folder;
  const char* name =
      GENERATE("open_gop.mp4", "open_gop.avi", "open_gop.mkv", "size_change.ts", "hevc_layers.mp4");
  const std::string intact = read_bytes(video_fixture(name));
  Random random{3};
  for (int trial = 0; trial < 40; ++trial) {
    std::string bytes = intact;
    for (int i = 0; i < 4; ++i) bytes[random.below(bytes.size())] = static_cast<char>(random.next());
    try {
      const Frames frames = read_numbered({folder.write(name, bytes)});
      REQUIRE(frames.count() > 0);
      REQUIRE(std::ranges::is_sorted(frames.times_s));
    } catch (const Error& error) {
      REQUIRE_THAT(error.what(), ContainsSubstring(name));
    }
  }
}

TEST_CASE("Oversized frames are refused before they are decoded") {
  const TemporaryFolder folder;
  check_refused({folder.write("huge.y4m", "YUV4MPEG2 W9000 H9000 F25:1 C420\nFRAME\n")},
                "9000x9000, over the limit");
}

TEST_CASE("A playlist cannot bring in another file") {
  const TemporaryFolder folder;
  const Path part = folder.write("part.ts", read_bytes(video_fixture("late_start.ts")));
  const auto working_folder = std::filesystem::current_path();
  std::filesystem::current_path(folder.path());
  check_refused({folder.write("joined.mp4", "ffconcat version 1.0\nfile part.ts\n")},
                "playlists are not followed");
  check_refused(
      {folder.write(
          "list.m3u8",
          std::format("#EXTM3U\n#EXT-X-TARGETDURATION:5\n#EXTINF:5,\n{}\n#EXT-X-ENDLIST\n", part.string()))},
      "playlists are not followed");
  check_refused({"concat:part.ts"}, "No such file");
  for (const char* name : {"concat:part.ts", "take 12:30 %d 動画.MP4"}) {
    write_video(folder / "written.mp4", 3, numbered_frame);
    std::filesystem::rename("written.mp4", name);
    CHECK(numbers_shown(read_numbered({name})) == frame_range(0, 3));
  }
  std::filesystem::current_path(working_folder);
}

TEST_CASE("Writing a video is repeatable, and a failure leaves no file") {
  const TemporaryFolder folder;
  write_video(folder / "a.mkv", 5, numbered_frame);
  write_video(folder / "b.mkv", 5, numbered_frame);
  CHECK(read_bytes(folder / "a.mkv") == read_bytes(folder / "b.mkv"));

  const auto growing = [](int number) { return Image::black(32 + 2 * number, 32); };
  CHECK_THROWS_WITH(write_video(folder / "c.mp4", 2, growing), ContainsSubstring("c.mp4: frame 1 is 34x32"));
  CHECK_THROWS_WITH(write_video(folder / "c.mp4", 2, numbered_frame, {.encoder = "quill"}),
                    ContainsSubstring("no encoder named quill"));
  CHECK_FALSE(std::filesystem::exists(folder / "c.mp4"));
}
