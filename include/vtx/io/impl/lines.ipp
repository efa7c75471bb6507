#include <algorithm>
#include <array>
#include <format>

#include <vtx/io/lines.hpp>

namespace vtx {

VTX_INLINE std::string_view take_line(std::string_view& text) {
  const std::string_view line(
      text.begin(), std::ranges::find_if(text, [](char letter) { return letter == '\n' || letter == '\r'; }));
  text.remove_prefix(line.size());
  if (text.starts_with('\r')) text.remove_prefix(1);
  if (text.starts_with('\n')) text.remove_prefix(1);
  return line;
}

VTX_INLINE std::string_view trim_blanks(std::string_view text) {
  constexpr std::array<std::string_view, 8> blanks{" ",      "\t",     "\r",     "\n",
                                                   "\u00A0", "\u200B", "\u3000", "\uFEFF"};
  const auto is_visible = [](char letter) { return letter > ' ' && letter <= '~'; };
  while (!text.empty() && !(is_visible(text.front()) && is_visible(text.back()))) {
    const std::size_t before = text.size();
    for (const std::string_view blank : blanks) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
    if (text.size() == before) break;
  }
  return text;
}

VTX_INLINE std::string file_and_line(const Path& path, int line) {
  return line > 0 ? std::format("{}:{}", path.string(), line) : path.string();
}

}  // namespace vtx
