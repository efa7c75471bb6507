#include <cmath>
#include <set>
#include <vector>

#include <vtx/core/command_line.hpp>
#include <vtx/experiment/settings.hpp>

namespace vtx {
namespace detail {

// Where the default is text, so is the value; anything else is written as in JSON, or as `.5`.
VTX_INLINE Json setting_value(const std::string& key, const std::string& text, const Json& standing) {
  if (standing.is_string()) return Json(text);
  try {
    return parse_json(text.starts_with('.') ? "0" + text : text, key);
  } catch (const Error&) {
    throw UsageError("the setting {} cannot be '{}'; its default is {}", key, text, format_json(standing));
  }
}

}  // namespace detail

VTX_INLINE void apply_settings(std::span<const std::string> assignments,
                               std::span<JsonObject* const> settings) {
  std::set<std::string> known;
  for (const JsonObject* own : settings) {
    for (const auto& entry : *own) known.emplace(entry.key());
  }
  for (const std::string& assignment : assignments) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string::npos) throw UsageError("--set takes KEY=VALUE, not '{}'", assignment);
    const std::string key = assignment.substr(0, equals);
    if (!known.contains(key)) {
      std::string list;
      for (const auto& name : known) list += " " + name;
      throw UsageError("there is no setting '{}'{}\nsettings:{}", key,
                       suggestion(key, std::vector(known.begin(), known.end())), list);
    }
    for (JsonObject* own : settings) {
      if (Json* value = own->if_contains(key))
        *value = detail::setting_value(key, assignment.substr(equals + 1), *value);
    }
  }
}

VTX_INLINE void require_setting(const JsonObject& settings, std::string_view key, double lowest,
                                double highest) {
  const auto value = from_json<double>(settings.at(key), key);
  if (std::isnan(value) || value < lowest || value > highest) {
    throw UsageError("the setting {} must be from {} to {}, not {}", key, lowest, highest, value);
  }
}

}  // namespace vtx
