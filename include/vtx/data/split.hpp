#pragma once

#include <array>
#include <optional>
#include <string_view>

#include <vtx/core/config.hpp>

namespace vtx {

enum class Split { train, validation, test };

inline constexpr std::array all_splits{Split::train, Split::validation, Split::test};

/// Knows the usual spellings in any case, such as "val", "Validate", "dev" and "uji".
std::optional<Split> find_split(std::string_view name);

/// Throws UsageError for an unknown name.
Split parse_split(std::string_view name);

/// "train", "validation" or "test".
std::string_view name_of(Split split);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/data/impl/split.ipp>
#endif
