#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <vtx/core/config.hpp>

namespace vtx {

struct Curve {
  std::string label;
  std::size_t style = 0;                   ///< each number has its own colour and dashes
  std::vector<double> x = {}, y = {};      ///< of equal length, finite
  std::optional<std::size_t> marked = {};  ///< a point to draw as a dot
};

/// For a page: it takes the page's width and text colour. `x` is in epochs.
std::string line_chart_svg(std::string_view title, std::span<const Curve> curves);

/// A short stretch of a curve in this style, for a legend.
std::string curve_sample_svg(std::size_t style);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/report/impl/line_chart.ipp>
#endif
