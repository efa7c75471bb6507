#pragma once

#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/core/random.hpp>
#include <vtx/data/toy_sounds.hpp>
#include <vtx/media/image.hpp>

namespace vtx::detail {

/// One clip of the toy dataset.
struct ToyScene {
  enum class Shape { circle, square, triangle, star, heart };
  enum class Colour { red, green, blue, yellow };
  enum class Background { black, white, striped, checkered };
  enum class Motion { left, right, up, down };

  Shape shape;
  Colour colour;
  Background background;
  bool trio;  ///< Three shapes rather than one.
  Motion motion;
  Random random;  ///< Decides sizes, places and tilts.
  const ToySound* sound = nullptr;
};

inline constexpr int toy_frame_side = 224;

/// Draws a scene's frames.
class ToyPainter {
 public:
  explicit ToyPainter(const ToyScene& scene);

  /// `progress` runs from 0 at the first frame to 1 at the last.
  Image frame(double progress) const;

 private:
  ToyScene scene_;
  Image background_;
  int reach_;                    ///< From a shape's centre to the edge of `coverage_`, in pixels.
  std::vector<float> coverage_;  ///< [2 reach, 2 reach]: the share of each pixel that the shape covers.
};

}  // namespace vtx::detail

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/data/impl/toy_scene.ipp>
#endif
