#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/data/toy_dataset.hpp>

#include "support/video.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace vtx;

namespace {

std::map<std::string, std::vector<std::string>> toy_captions_by_clip(const Path& file) {
  std::map<std::string, std::vector<std::string>> captions;
  std::istringstream lines(read_text(file));
  for (std::string clip, caption; lines >> clip >> std::ws && std::getline(lines, caption);) {
    captions[clip].push_back(caption);
  }
  return captions;
}

/// The Indonesian and English names of the most saturated pixel's colour.
std::pair<std::string, std::string> strongest_colour(const Image& image) {
  const std::uint8_t* best = image.pixel(0, 0);
  const auto saturation = [](const std::uint8_t* rgb) {
    return std::max({rgb[0], rgb[1], rgb[2]}) - std::min({rgb[0], rgb[1], rgb[2]});
  };
  for (std::size_t at = 0; at < image.pixels.size(); at += 3) {
    if (saturation(&image.pixels[at]) > saturation(best)) best = &image.pixels[at];
  }
  if (best[2] > 150) return {" biru", " blue"};
  if (best[0] < 150) return {" hijau", " green"};
  if (best[1] > 150) return {" kuning", " yellow"};
  return {" merah", " red"};
}

}  // namespace

TEST_CASE("The toy dataset has distinct, truly captioned clips, and only what is missing is made again") {
  const test::TemporaryFolder parent;
  const Path folder = write_toy_dataset(parent / "toy");
  for (const auto& [list, clips] :
       {std::pair{"train_list.txt", 105}, {"val_list.txt", 20}, {"test_list.txt", 35}}) {
    CHECK(std::ranges::count(read_text(folder / list), '\n') == clips);
  }

  const auto english = toy_captions_by_clip(folder / "captions.en.txt");
  std::set<std::string> distinct;
  for (const auto& [clip, indonesian] : toy_captions_by_clip(folder / "captions.id.txt")) {
    distinct.insert(indonesian.begin(), indonesian.end());
    const auto first_frame = [](const Timeline& timeline) {
      REQUIRE((timeline.duration_s >= 3 && timeline.duration_s <= 4));
      return test::FrameNumbers{0};
    };
    const Frames frames = read_frames({folder / "videos" / (clip + ".mp4")}, first_frame, {.size = 32});
    const auto [in_indonesian, in_english] = strongest_colour(test::frame_image(frames, 0));
    for (const auto& caption : indonesian) REQUIRE_THAT(caption, ContainsSubstring(in_indonesian));
    for (const auto& caption : english.at(clip)) REQUIRE_THAT(caption, ContainsSubstring(in_english));
  }
  CHECK(distinct.size() == 160 * 5);

  const Path lost = folder / "videos/clip007.mp4", kept = folder / "videos/clip008.mp4";
  const std::string lost_bytes = read_bytes(lost), kept_identity = file_identity(kept);
  std::filesystem::remove(lost);
  write_toy_dataset(folder);
  CHECK(read_bytes(lost) == lost_bytes);
  CHECK(file_identity(kept) == kept_identity);
}

TEST_CASE("The toy dataset is not mixed into a folder of other files") {
  const test::TemporaryFolder folder;
  folder.write("captions.id.txt", "mine");
  CHECK_THROWS_WITH(write_toy_dataset(folder.path()), ContainsSubstring("holds other files"));
}
