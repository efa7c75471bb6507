#pragma once

#include <string>
#include <string_view>

#include <vtx/core/config.hpp>

// Both stemmers take a word in lower case and give what Snowball 2.2.0 gives. Snowball 3 changed English
// stems, and METEOR's scores with them.
namespace vtx {

/// Porter's second algorithm.
std::string stem_english(std::string_view word);

/// Tala's (2003) algorithm. It has no dictionary: `memotong` and `dipotong` both give `potong`, but
/// `memasak` gives `pasak`.
std::string stem_indonesian(std::string_view word);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/text/impl/stemmers.ipp>
#endif
