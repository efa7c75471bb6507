#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace vtx {

/// 8-bit RGB.
struct Image {
  int width = 0, height = 0;
  std::vector<std::uint8_t> pixels = {};  ///< [height, width, 3]

  static Image black(int width, int height) {
    return {width, height, std::vector<std::uint8_t>(std::size_t{3} * width * height)};
  }

  std::uint8_t* pixel(int x, int y) { return &pixels[3 * (std::ptrdiff_t{y} * width + x)]; }
  const std::uint8_t* pixel(int x, int y) const { return &pixels[3 * (std::ptrdiff_t{y} * width + x)]; }

  bool operator==(const Image&) const = default;
};

}  // namespace vtx
