#pragma once

#include <string_view>

#include <vtx/core/config.hpp>
#include <vtx/metrics/meteor_data.hpp>
#include <vtx/text/words.hpp>

namespace vtx {

/// The words of English text under METEOR's `-norm`: punctuation detached, hyphenated words split, the dots
/// of acronyms removed, and all in lower case.
Words meteor_normalize(std::string_view text, const MeteorData& data);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/metrics/impl/meteor_normalizer.ipp>
#endif
