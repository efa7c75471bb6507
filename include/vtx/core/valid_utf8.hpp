#pragma once

#include <string>
#include <string_view>

#include <boost/locale/utf.hpp>

namespace vtx {

/// With U+FFFD for each byte that is not UTF-8, as a file's name may have. Boost's converters would also drop
/// the byte after it, which may be a quote or a dot.
inline std::string as_valid_utf8(std::string_view bytes) {
  namespace utf = boost::locale::utf;
  std::string valid;
  valid.reserve(bytes.size());
  for (auto next = bytes.begin(); next != bytes.end();) {
    const auto start = next;
    const utf::code_point letter = utf::utf_traits<char>::decode(next, bytes.end());
    const bool is_sound = letter != utf::illegal && letter != utf::incomplete;
    if (!is_sound) next = start + 1;
    valid += is_sound ? std::string_view(start, next) : "\uFFFD";
  }
  return valid;
}

}  // namespace vtx
