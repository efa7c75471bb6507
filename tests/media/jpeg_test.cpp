#include <cstdlib>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include <vtx/media/jpeg.hpp>
#include <vtx/media/video.hpp>

#include "support/files.hpp"

using namespace vtx;

TEST_CASE("A JPEG decodes to its picture, and is smaller at a lower quality") {
  const int side = GENERATE(33, 64);
  Image image = Image::black(side, side);
  for (int i = 0; i < side * side; ++i) {
    const int x = i % side, y = i / side;
    std::ranges::copy(std::array{255 - 2 * x, 2 * y, x + y}, image.pixel(x, y));
  }
  const test::TemporaryFolder folder;
  const std::string jpeg = encode_jpeg(image, 90);
  CHECK(jpeg.starts_with("\xFF\xD8"));
  const Frames decoded =
      read_frames({folder.write("a.jpg", jpeg)}, [](const Timeline&) { return std::vector<std::int64_t>{0}; },
                  {.size = side});
  double error = 0;
  for (std::size_t i = 0; i < image.pixels.size(); ++i)
    error += std::abs(decoded.pixels[i] - image.pixels[i]);
  CHECK(error / static_cast<double>(image.pixels.size()) < 2.5);
  CHECK(encode_jpeg(image, 20).size() < jpeg.size());
  CHECK_THROWS_AS(encode_jpeg(image, 0), Error);
  CHECK_THROWS_AS(encode_jpeg({4, 4}, 75), Error);
}
