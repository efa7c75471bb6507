#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <limits>

#include <vtx/report/line_chart.hpp>
#include <vtx/report/svg.hpp>

namespace vtx {
namespace detail {

// Okabe and Ito's, which colour-blind readers can tell apart.
inline constexpr std::array<std::string_view, 6> curve_colours{"#0072b2", "#d55e00", "#009e73",
                                                               "#cc79a7", "#e69f00", "#56b4e9"};

VTX_INLINE std::string curve_stroke(std::size_t style) {
  constexpr std::array<std::string_view, 3> dashes{"none", "7 4", "2 3"};
  return std::format(
      R"(fill="none" stroke="{}" stroke-width="1.8" stroke-linejoin="round" stroke-dasharray="{}")",
      curve_colours[style % curve_colours.size()], dashes[style / curve_colours.size() % dashes.size()]);
}

/// Covers the values from `low` to `high` with a few round steps, between two places in the picture.
struct ChartAxis {
  double step, first, from, to;
  int steps;

  static ChartAxis over(double low, double high, double least_step, double from, double to) {
    const double rough = std::max({(high - low) / 5, least_step, std::abs(high) * 1e-3});
    const double unit = std::pow(10, std::floor(std::log10(rough)));
    const double step = unit * (rough > 5 * unit ? 10 : rough > 2 * unit ? 5 : rough > unit ? 2 : 1);
    const double first = std::floor(low / step) * step;
    return {step, first, from, to,
            static_cast<int>(std::fmax(1, std::fmin(std::ceil((high - first) / step - 1e-9), 10)))};
  }

  double tick(int index) const { return first + index * step; }
  double place(double value) const { return std::lerp(from, to, (value - first) / (steps * step)); }
};

}  // namespace detail

VTX_INLINE std::string line_chart_svg(std::string_view title, std::span<const Curve> curves) {
  constexpr double width = 440, height = 210, left = 42, right = width - 14, top = 10, bottom = height - 38;
  double last = 1, low = std::numeric_limits<double>::infinity(), high = -low;
  for (const Curve& curve : curves) {
    for (const double value : curve.x) last = std::max(last, value);
    for (const double value : curve.y) {
      low = std::min(low, value);
      high = std::max(high, value);
    }
  }
  if (low > high) low = high = 0;
  const auto x = detail::ChartAxis::over(0, last, 1, left, right);
  const auto y = detail::ChartAxis::over(low, high, low == high ? 0.1 : 1e-6, bottom, top);

  std::string svg = std::format(
      R"(<svg viewBox="0 0 {} {}" role="img" aria-label="{}" font-size="11" fill="currentColor" text-anchor="middle">)"
      R"(<text x="{}" y="{}">Epoch</text>)",
      width, height, escape_markup(title), (left + right) / 2, height - 4);
  for (int i = 0; i <= y.steps; ++i) {
    svg += std::format(R"(<path d="M{0} {1:.1f}H{2}" stroke="currentColor" opacity="0.2"/>)"
                       R"(<text x="{3}" y="{1:.1f}" dy="4" text-anchor="end">{4:.5g}</text>)",
                       left, y.place(y.tick(i)), right, left - 6, y.tick(i));
  }
  for (int i = 0; i <= x.steps; ++i)
    svg += std::format(R"(<text x="{:.1f}" y="{}">{}</text>)", x.place(x.tick(i)), bottom + 16, x.tick(i));
  for (const Curve& curve : curves) {
    svg += std::format("\n<polyline {} points=\"", detail::curve_stroke(curve.style));
    for (std::size_t i = 0; i < curve.x.size(); ++i)
      svg += std::format("{:.1f},{:.1f} ", x.place(curve.x[i]), y.place(curve.y[i]));
    svg += std::format("\"><title>{}</title></polyline>", escape_markup(curve.label));
    if (curve.marked) {
      svg += std::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="4" fill="{}"/>)",
                         x.place(curve.x[*curve.marked]), y.place(curve.y[*curve.marked]),
                         detail::curve_colours[curve.style % detail::curve_colours.size()]);
    }
  }
  return svg + "</svg>\n";
}

VTX_INLINE std::string curve_sample_svg(std::size_t style) {
  return std::format(R"(<svg width="22" height="9" aria-hidden="true"><path d="M0 4.5H22" {}/></svg>)",
                     detail::curve_stroke(style));
}

}  // namespace vtx
