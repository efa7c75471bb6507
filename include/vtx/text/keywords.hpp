#pragma once

#include <span>
#include <string>
#include <string_view>

#include <vtx/core/config.hpp>
#include <vtx/text/words.hpp>

namespace vtx {

/// The `count` most frequent content words, ties in alphabetical order. Function words are known for "en" and
/// "id"; in another language they stay in.
Words frequent_keywords(std::span<const std::string> captions, std::string_view language, int count);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/text/impl/keywords.ipp>
#endif
