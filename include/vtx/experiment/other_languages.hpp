#pragma once

#include <span>
#include <string>
#include <vector>

#include <vtx/experiment/row.hpp>

namespace vtx {

/// The same `samples` with their captions in `language`, from the folders of the row's dataset. A clip that
/// has none in that language has an empty list.
std::vector<Sample> captioned_in(const RowContext& context, const std::string& language,
                                 std::span<const Sample> samples);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/experiment/impl/other_languages.ipp>
#endif
