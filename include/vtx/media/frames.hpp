#pragma once

#include <cstdint>
#include <vector>

namespace vtx {

struct Frames {
  int size = 0;
  std::vector<double> times_s = {};       ///< From the start of the clip.
  std::vector<std::uint8_t> pixels = {};  ///< [count, size, size, 3], RGB

  std::int64_t count() const { return std::ssize(times_s); }
};

}  // namespace vtx
