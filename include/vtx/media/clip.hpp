#pragma once

#include <optional>

#include <vtx/io/files.hpp>

namespace vtx {

/// A video file, or the part of it on display from `start_s` until `end_s`, counted from its first frame.
struct Clip {
  Path path;
  double start_s = 0;
  std::optional<double> end_s = {};
};

}  // namespace vtx
