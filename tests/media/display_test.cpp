#include <array>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "support/video.hpp"

using namespace vtx;
using namespace vtx::test;

namespace {

using QuadrantColour = std::array<int, 3>;
constexpr QuadrantColour card_red{200, 40, 40}, card_green{40, 180, 60}, card_blue{50, 60, 210},
    card_grey{70, 70, 70};

/// The largest difference, in levels, from the colours expected in reading order.
int quadrant_error(const char* name, const std::array<QuadrantColour, 4>& expected) {
  const Image image =
      frame_image(read_frames({video_fixture(name)}, every_frame, {.size = 32, .short_side = 32}), 0);
  int error = 0;
  for (int quadrant = 0; quadrant < 4; ++quadrant) {
    const std::uint8_t* pixel = image.pixel(quadrant % 2 == 0 ? 5 : 26, quadrant < 2 ? 5 : 26);
    for (int channel = 0; channel < 3; ++channel) {
      error = std::max(error, std::abs(pixel[channel] - expected[quadrant][channel]));
    }
  }
  return error;
}

}  // namespace

TEST_CASE("Colour matrix, range, odd sizes, fields and pixel shape leave the picture as it was drawn") {
  const char* name =
      GENERATE("bt709.mp4", "full_range.webm", "odd_size.webm", "interlaced.mp4", "wide_pixels.mp4");
  INFO(name);
  CHECK(quadrant_error(name, {card_red, card_green, card_blue, card_grey}) <= 3);
}

TEST_CASE("HDR is tone-mapped as the ffmpeg program does it") {
  // From -vf scale=out_primaries=bt709:out_transfer=bt709:intent=perceptual. Unmapped, green is {97, 152,
  // 63}.
  CHECK(quadrant_error("hlg.mp4", {{{167, 51, 35}, {50, 134, 50}, {53, 65, 177}, {60, 60, 60}}}) <= 3);
}

TEST_CASE("Rotated and mirrored videos are turned upright") {
  CHECK(quadrant_error("turned_90.mp4", {card_green, card_grey, card_red, card_blue}) <= 3);  // anticlockwise
  CHECK(quadrant_error("turned_180.mp4", {card_grey, card_blue, card_green, card_red}) <= 3);
  CHECK(quadrant_error("turned_270.mp4", {card_blue, card_red, card_grey, card_green}) <= 3);
  CHECK(quadrant_error("mirrored.mp4", {card_green, card_red, card_grey, card_blue}) <= 3);
}
