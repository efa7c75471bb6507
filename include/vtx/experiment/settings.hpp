#pragma once

#include <span>
#include <string>
#include <string_view>

#include <vtx/core/json.hpp>

namespace vtx {

/// Applies `KEY=VALUE` assignments to every one of `settings` that has the key. A key that none has is a
/// UsageError.
void apply_settings(std::span<const std::string> assignments, std::span<JsonObject* const> settings);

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
