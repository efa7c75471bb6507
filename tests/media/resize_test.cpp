#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/io/hash.hpp>
#include <vtx/media/resize.hpp>

#include "support/files.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace vtx;

namespace {

/// The image of `resized` in make_video.py.
Image resize_test_card(int width, int height) {
  Image image = Image::black(width, height);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      std::uint8_t* pixel = image.pixel(x, y);
      pixel[0] = 255 * ((x / 3 + y / 3) % 2);
      pixel[1] = x + 2 * y;
      pixel[2] = (x * x * 7 + y * y * 13 + x * y) / 3;
    }
  }
  return image;
}

}  // namespace

TEST_CASE("Resizing and cropping equal Pillow's, bit for bit") {
  const JsonArray rows = read_json(test::fixture("video/pillow.json")).as_array();
  REQUIRE(rows.size() == 35);
  for (const Json& row : rows) {
    INFO(boost::json::serialize(row));
    const Image result = resize(resize_test_card(member<int>(row, "width"), member<int>(row, "height")),
                                {.size = member<int>(row, "size"),
                                 .short_side = member<int>(row, "short_side"),
                                 .filter = member<bool>(row, "bicubic") ? Filter::bicubic : Filter::bilinear,
                                 .round_crop_to_even = member<bool>(row, "round_crop_to_even")});
    CHECK(sha256(std::string(result.pixels.begin(), result.pixels.end())) ==
          member<std::string>(row, "sha256"));
  }
}

TEST_CASE("Impossible resizing is refused") {
  const Image image = Image::black(4, 4);
  CHECK_THROWS_WITH(resize(image, {.size = 0}), ContainsSubstring("expected 1 to 4096"));
  CHECK_THROWS_WITH(resize(image, {.size = 224, .short_side = 200}), ContainsSubstring("short side of 200"));
  CHECK_THROWS_WITH(resize({}, {}), ContainsSubstring("0x0"));
  CHECK_THROWS_WITH(resize({5, 4, image.pixels}, {}), ContainsSubstring("48 bytes"));
}
