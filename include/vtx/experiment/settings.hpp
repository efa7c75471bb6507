#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <vtx/core/json.hpp>

namespace vtx {

inline constexpr std::size_t max_sweep_points = 1000;

/// Throws a UsageError unless each assignment is `KEY=VALUE` with a key that one of `settings` has.
void require_known_settings(std::span<const std::string> assignments, std::span<const JsonObject> settings);

/// What the assignments change in `settings`: one object for each combination of the values that they list,
/// as in `KEY=1,2`. The first key varies slowest, and a key's last assignment holds.
std::vector<JsonObject> sweep_points(std::span<const std::string> assignments, const JsonObject& settings);

/// A row's options struct. A value of the wrong type is a UsageError.
template <Record Options>
Options read_settings(const JsonObject& settings) {
  try {
    return from_json<Options>(settings, "the settings");
  } catch (const Error& failure) {
    throw UsageError("the setting {}", failure.what());
  }
}

/// Throws a UsageError unless the number under `key` is within the bounds.
void require_setting(const JsonObject& settings, std::string_view key, double lowest, double highest);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/experiment/impl/settings.ipp>
#endif
