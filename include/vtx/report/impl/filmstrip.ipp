#include <algorithm>
#include <vector>

#include <vtx/media/video.hpp>
#include <vtx/report/filmstrip.hpp>

namespace vtx {

VTX_INLINE Image filmstrip(const Clip& clip, int count, int side) {
  const auto middles = [count](const Timeline& timeline) {
    std::vector<std::int64_t> picked(count);
    for (int part = 0; part < count; ++part) picked[part] = timeline.count() * (2 * part + 1) / (2 * count);
    return picked;
  };
  const Frames frames = read_frames(clip, middles, {.size = side, .short_side = side});
  Image strip = Image::black(side * count, side);
  for (int row = 0; row < count * side; ++row) {
    std::copy_n(&frames.pixels[3UZ * side * row], 3 * side, strip.pixel(row / side * side, row % side));
  }
  return strip;
}

}  // namespace vtx
