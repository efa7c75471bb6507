#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <optional>
#include <vector>

#include <vtx/report/svg.hpp>
#include <vtx/text/unicode.hpp>

namespace vtx {
namespace detail {

inline constexpr double svg_width = 560, svg_title_height = 36;
inline constexpr std::array<std::string_view, 5> svg_colours{"#0072b2", "#d55e00", "#007a5a", "#a0487f",
                                                             "#4d4d4d"};

VTX_INLINE std::string svg_picture(std::string_view title, double height, std::string_view content) {
  return std::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" role="img" )"
      R"(font-family="sans-serif" font-size="12"><title>{2}</title>)"
      "\n"
      R"(<rect width="100%" height="100%" fill="white"/><text x="12" y="22" font-size="14" font-weight="bold">)"
      "{2}</text>\n{3}</svg>\n",
      svg_width, height, escape_markup(title), content);
}

/// In ems of a monospaced font, the only kind whose widths are known without reading it.
VTX_INLINE double monospace_width(std::string_view text) {
  constexpr char32_t first_wide_letter = 0x2E80;  // CJK and emoji
  double width = 0;
  for (const char32_t letter : unicode::decode(text)) width += letter < first_wide_letter ? 0.6 : 1;
  return width;
}

struct CloudBox {
  double x, y, width, height;  ///< x and y are the centre.

  bool overlaps(const CloudBox& other) const {
    return 2 * std::abs(x - other.x) < width + other.width &&
           2 * std::abs(y - other.y) < height + other.height;
  }
};

/// The first free place along a spiral from the middle of `area`.
VTX_INLINE std::optional<CloudBox> place_in_cloud(double width, double height, const CloudBox& area,
                                                  std::span<const CloudBox> taken) {
  constexpr int steps = 8000;
  constexpr double golden_angle = 2.399963;
  for (int step = 0; step < steps; ++step) {
    const double radius = std::sqrt(static_cast<double>(step) / steps) / 2;
    const CloudBox box{area.x + radius * (area.width - width) * std::cos(step * golden_angle),
                       area.y + radius * (area.height - height) * std::sin(step * golden_angle), width,
                       height};
    if (std::ranges::none_of(taken, [&](const CloudBox& other) { return box.overlaps(other); })) return box;
  }
  return std::nullopt;
}

}  // namespace detail

VTX_INLINE std::string escape_markup(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (std::string_view("&<>\"'").contains(letter)) {
      escaped += std::format("&#{};", int{letter});
    } else {
      escaped += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;  // XML forbids control characters
    }
  }
  return escaped;
}

VTX_INLINE std::string bar_chart_svg(std::string_view title, std::span<const LabelledValue> bars) {
  constexpr double row_height = 18, value_room = 64;
  double largest = 0, left = 0;
  for (const auto& [label, value] : bars) {
    largest = std::max(largest, value);
    left = std::max(left, std::min(24 + 12 * detail::monospace_width(label), detail::svg_width / 2));
  }
  const double scale = largest > 0 ? (detail::svg_width - left - value_room) / largest : 0;
  std::string content;
  double top = detail::svg_title_height;
  for (const auto& [label, value] : bars) {
    content += std::format(R"(<text x="{0:.1f}" y="{1}" text-anchor="end">{2}</text>)"
                           R"(<rect x="{3:.1f}" y="{4}" width="{5:.1f}" height="14" fill="{6}"/>)"
                           R"(<text x="{7:.1f}" y="{1}" fill="#555">{8:.9g}</text>)"
                           "\n",
                           left - 6, top + 11, escape_markup(label), left, top, value * scale,
                           detail::svg_colours[0], left + value * scale + 4, value);
    top += row_height;
  }
  return detail::svg_picture(title, top + 10, content);
}

VTX_INLINE std::string word_cloud_svg(std::string_view title, std::span<const LabelledValue> words) {
  constexpr double height = 380, smallest = 9;
  const detail::CloudBox area{detail::svg_width / 2, (height + detail::svg_title_height) / 2,
                              detail::svg_width - 12, height - detail::svg_title_height - 12};
  std::vector<detail::CloudBox> taken;
  std::string content;
  for (int largest = 96; largest >= smallest && taken.size() < words.size(); largest = largest * 9 / 10) {
    taken.clear();
    content.clear();
    for (const auto& [word, value] : words) {
      const double ems = detail::monospace_width(word);
      const double size = std::min(std::max(smallest, largest * std::sqrt(value / words.front().value)),
                                   0.9 * area.width / ems);
      const auto box = detail::place_in_cloud(size * ems + 5, size + 1, area, taken);
      if (!box) break;
      content += std::format(
          R"(<text x="{:.1f}" y="{:.1f}" font-size="{:.1f}" textLength="{:.1f}" fill="{}">{}</text>)"
          "\n",
          box->x - size * ems / 2, box->y + 0.28 * size, size, size * ems,
          detail::svg_colours[taken.size() % detail::svg_colours.size()], escape_markup(word));
      taken.push_back(*box);
    }
  }
  return detail::svg_picture(
      title, height, std::format("<g font-family=\"monospace\" font-weight=\"bold\">\n{}</g>", content));
}

}  // namespace vtx
