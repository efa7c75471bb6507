#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/data/split.hpp>

namespace vtx::msvd {

/// The 1,200 training clips, then 100 for validation and 670 for testing.
const std::vector<std::string_view>& ids();

/// Nothing for a clip outside the standard split.
std::optional<Split> split_of(std::string_view id);

/// The id for which "vid1" to "vid1970" stand; any other name as it is.
std::string resolve_alias(std::string_view name);

}  // namespace vtx::msvd

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/data/impl/msvd.ipp>
#endif
