#include <algorithm>
#include <cctype>
#include <format>
#include <optional>

#include <boost/algorithm/string/case_conv.hpp>

#include <vtx/metrics/metric_style.hpp>
#include <vtx/metrics/score_table.hpp>

namespace vtx {
namespace detail {

struct MetricStyle {
  std::string heading;
  double scale;
};

VTX_INLINE std::optional<MetricStyle> standard_metric_style(std::string_view key) {
  if (key.starts_with("t2v_") || key.starts_with("v2t_")) {
    const std::string direction = boost::to_upper_copy(std::string(key.substr(0, 3)));
    const std::string_view figure = key.substr(4);
    if (figure == "median_rank") return MetricStyle{direction + " MdR", 1};
    if (figure == "mir") return MetricStyle{direction + " MIR", 100};
    if (figure == "mean_rank") return MetricStyle{direction + " MnR", 1};
    if (figure.starts_with('r') && figure.find_first_not_of("0123456789", 1) == std::string_view::npos)
      return MetricStyle{std::format("{} R@{}", direction, figure.substr(1)), 1};
    return MetricStyle{std::format("{} {}", direction, figure), 1};
  }
  if (key == "distinct_share") return MetricStyle{"Distinct", 100};
  if (key == "copied_share") return MetricStyle{"Copied", 100};
  if (const auto name = caption_metric_name(key); name != key) return MetricStyle{std::string(name), 100};
  return std::nullopt;
}

VTX_INLINE std::optional<MetricStyle> metric_style(std::string_view key) {
  if (auto style = standard_metric_style(key)) return style;
  for (std::size_t cut = key.find('_', 1); cut != std::string_view::npos; cut = key.find('_', cut + 1)) {
    auto style = standard_metric_style(key.substr(cut + 1));
    if (!style) continue;
    std::string qualifier(key.substr(0, cut));
    std::ranges::replace(qualifier, '_', ' ');
    qualifier[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(qualifier[0])));
    if (qualifier.size() == 2) boost::to_upper(qualifier);  // a language
    style->heading = qualifier + " " + style->heading;
    return style;
  }
  if (key.ends_with("_share")) return MetricStyle{std::string(key), 100};
  return std::nullopt;
}

}  // namespace detail

VTX_INLINE std::string metric_heading(std::string_view key) {
  const auto style = detail::metric_style(key);
  return style ? style->heading : std::string(key);
}

VTX_INLINE double metric_scale(std::string_view key) {
  const auto style = detail::metric_style(key);
  return style ? style->scale : 1;
}

VTX_INLINE std::string format_metric(std::string_view key, double value) {
  const auto style = detail::metric_style(key);
  return style ? std::format("{:.1f}", value * style->scale) : std::format("{:.4g}", value);
}

VTX_INLINE bool lower_is_better(std::string_view key) {
  return key.ends_with("_rank") || key == "ter" || key.ends_with("_ter") || key.ends_with("loss") ||
         key.ends_with("mbleu4");
}

}  // namespace vtx
