#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/io/safetensors.hpp>
#include <vtx/media/stored_frames.hpp>

#include "support/video.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace vtx;

TEST_CASE("Stored frames of version 1 open, are written the same, and read as a video") {
  const Path sample = test::fixture("formats/clip-1.frames");
  const StoredFrames stored = read_stored_frames({sample});
  CHECK(stored.framing == describe_framing("uniform:2", {.size = 2, .short_side = 3}));
  CHECK(stored.frames.times_s == std::vector{0.5, 1.5});
  const test::TemporaryFolder folder;
  write_stored_frames(folder / "copy.FRAMES", stored);
  const Frames last =
      read_frames({folder / "copy.FRAMES"},
                  [](const Timeline& timeline) { return std::vector{timeline.frame_at(1)}; }, {.size = 4});
  CHECK(last.pixels == std::vector<std::uint8_t>(48, 200));
}

TEST_CASE("Damaged stored frames, and a range of sound ones, are refused") {
  const Path sample = test::fixture("formats/clip-1.frames");
  CHECK_THROWS_WITH(check_video({sample, 0, 1}), ContainsSubstring("no range"));
  const test::TemporaryFolder folder;
  const std::string bytes = read_bytes(sample);
  for (std::size_t size = 0; size < bytes.size(); size += 7)
    CHECK_THROWS_AS(check_video({folder.write("cut.frames", bytes.substr(0, size))}), Error);

  const Safetensors sound(sample);
  const Path changed = folder / "changed.frames";
  write_safetensors(changed, sound.tensors());
  CHECK_THROWS_WITH(check_video({changed}), ContainsSubstring("did not write them"));
  auto tensors = sound.tensors();
  tensors["pixels"].shape = {2, 1, 4, 3};
  write_safetensors(changed, tensors, sound.metadata());
  CHECK_THROWS_WITH(check_video({changed}), ContainsSubstring("expected uint8 pixels"));
  write_stored_frames(changed, {{1, {2, 1}, std::vector<std::uint8_t>(6)}, ""});
  CHECK_THROWS_WITH(check_video({changed}), ContainsSubstring("do not ascend"));
}
