#pragma once

#include <span>
#include <string>
#include <string_view>

#include <vtx/core/config.hpp>

namespace vtx {

/// Text made safe for the content or a quoted attribute of HTML and SVG.
std::string escape_markup(std::string_view text);

struct LabelledValue {
  std::string label;
  double value = 0;  ///< Not negative.
};

/// Horizontal bars from top to bottom, each with its label and value.
std::string bar_chart_svg(std::string_view title, std::span<const LabelledValue> bars);

/// Type sizes follow the square root of the values, which must descend, and shrink together until all words
/// fit without overlap. If even the smallest type is too large, the last words are left out.
std::string word_cloud_svg(std::string_view title, std::span<const LabelledValue> words);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/report/impl/svg.ipp>
#endif
