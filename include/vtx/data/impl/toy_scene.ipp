#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <utility>

#include <vtx/data/toy_scene.hpp>

namespace vtx::detail {

/// For a shape that fits the unit circle, with y pointing up.
VTX_INLINE bool toy_shape_contains(ToyScene::Shape shape, double x, double y) {
  using enum ToyScene::Shape;
  switch (shape) {
    case circle:
      return x * x + y * y < 0.75;
    case square:
      return std::max(std::abs(x), std::abs(y)) < 0.7;
    case triangle:
      return y > -0.5 && y < 1 - std::numbers::sqrt3 * std::abs(x);
    case star: {
      // A pentagram's five lines: a point inside is beyond at most one of them.
      constexpr double sin36 = 0.5878, cos36 = 0.8090, sin72 = 0.9511, cos72 = 0.3090;
      const std::array along{y, y * cos72 + x * sin72, y * cos72 - x * sin72, -y * cos36 + x * sin36,
                             -y * cos36 - x * sin36};
      return std::ranges::count_if(along, [](double distance) { return distance > cos72; }) <= 1;
    }
    case heart: {
      // A square on its corner, with a disc on each upper side.
      const double across = std::abs(x) - 0.4, above = y - 0.25;
      return std::abs(x) + std::abs(y + 0.15) < 0.8 || across * across + above * above < 0.32;
    }
  }
  std::unreachable();
}

VTX_INLINE Image paint_toy_background(ToyScene::Background background, Random random) {
  using enum ToyScene::Background;
  const int cell = 20 + static_cast<int>(random.below(12));
  const int dark = 10 + static_cast<int>(random.below(12)), light = 238 + static_cast<int>(random.below(12));
  Image image = Image::black(toy_frame_side, toy_frame_side);
  for (int y = 0; y < toy_frame_side; ++y) {
    for (int x = 0; x < toy_frame_side; ++x) {
      const int band = x / cell + (background == checkered ? y / cell : 0);
      const int patterned = band % 2 == 0 ? 115 : 165;
      std::fill_n(image.pixel(x, y), 3, background == black ? dark : background == white ? light : patterned);
    }
  }
  return image;
}

VTX_INLINE ToyPainter::ToyPainter(const ToyScene& scene)
    : scene_(scene), background_(paint_toy_background(scene.background, scene.random.fork("background"))) {
  Random random = scene.random.fork("shape");
  const double radius = (scene.trio ? 33 : 56) * (1 + 0.15 * random.uniform());
  const double tilt = 0.3 * (random.uniform() - 0.5);
  const double cosine = std::cos(tilt) / radius, sine = std::sin(tilt) / radius;
  reach_ = static_cast<int>(1.1 * radius);
  coverage_.resize(4 * reach_ * reach_);
  constexpr int samples = 4;  // along each side of a pixel
  for (int row = 0; row < 2 * reach_ * samples; ++row) {
    for (int column = 0; column < 2 * reach_ * samples; ++column) {
      const double x = (column + 0.5) / samples - reach_, y = reach_ - (row + 0.5) / samples;
      if (!toy_shape_contains(scene.shape, x * cosine - y * sine, x * sine + y * cosine)) continue;
      coverage_[row / samples * 2 * reach_ + column / samples] += 1.0F / (samples * samples);
    }
  }
}

VTX_INLINE Image ToyPainter::frame(double progress) const {
  constexpr std::array<std::array<float, 3>, 4> paints{
      {{225, 30, 35}, {25, 175, 60}, {30, 80, 235}, {250, 210, 20}}};
  const auto& paint = paints[std::to_underlying(scene_.colour)];
  Image image = background_;
  const auto stamp = [&](int centre_x, int centre_y) {
    for (int row = 0; row < 2 * reach_; ++row) {
      for (int column = 0; column < 2 * reach_; ++column) {
        const float covered = coverage_[row * 2 * reach_ + column];
        if (covered == 0) continue;
        std::uint8_t* pixel = image.pixel(centre_x - reach_ + column, centre_y - reach_ + row);
        for (int c = 0; c < 3; ++c) pixel[c] = std::lround(std::lerp(pixel[c], paint[c], covered));
      }
    }
  };

  // Shapes reach at most 70 pixels from the group's centre alone and 89 as a trio, so none leaves the frame.
  using enum ToyScene::Motion;
  Random random = scene_.random.fork("places");
  const double travel = (scene_.trio ? 44 : 70) * (progress - 0.5), aside = 20 * (random.uniform() - 0.5);
  const double forward = scene_.motion == left || scene_.motion == up ? -travel : travel;
  const bool sideways = scene_.motion == left || scene_.motion == right;
  const double x = toy_frame_side / 2.0 + (sideways ? forward : aside);
  const double y = toy_frame_side / 2.0 + (sideways ? aside : forward);
  const double spread = scene_.trio ? 48 : 0, turn = random.uniform();
  for (int shape = 0; shape < (scene_.trio ? 3 : 1); ++shape) {
    const double angle = 2 * std::numbers::pi * (turn + shape / 3.0);
    stamp(std::lround(x + spread * std::cos(angle)), std::lround(y + spread * std::sin(angle)));
  }
  return image;
}

}  // namespace vtx::detail
