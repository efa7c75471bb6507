#pragma once

#include <string_view>

#include <vtx/core/config.hpp>
#include <vtx/text/words.hpp>

namespace vtx {

/// Words in their own case, and each punctuation mark or symbol as a token, however the text spaces them.
/// A hyphen or apostrophe inside a word (`laki-laki`) and `.,:` inside a number (`1.000,50`) stay.
Words words_and_punctuation(std::string_view text);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/text/impl/punctuation.ipp>
#endif
