#include <algorithm>
#include <cmath>
#include <set>
#include <utility>
#include <vector>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>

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

VTX_INLINE JsonArray setting_values(const std::string& key, const std::string& text, const Json& standing) {
  if (standing.is_structured()) return setting_value(key, "[" + text + "]", standing).as_array();
  std::vector<std::string> parts;
  boost::split(parts, text, boost::is_any_of(","));
  JsonArray values;
  for (const std::string& part : parts) {
    Json value = setting_value(key, boost::trim_copy(part), standing);
    if (values.size() <= max_sweep_points && !std::ranges::contains(values, value))
      values.push_back(std::move(value));
  }
  return values;
}

VTX_INLINE std::pair<std::string, std::string> split_assignment(const std::string& assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string::npos) throw UsageError("--set takes KEY=VALUE, not '{}'", assignment);
  return {boost::trim_copy(assignment.substr(0, equals)), assignment.substr(equals + 1)};
}

}  // namespace detail

VTX_INLINE void require_known_settings(std::span<const std::string> assignments,
                                       std::span<const JsonObject> settings) {
  std::set<std::string> known;
  for (const JsonObject& own : settings) {
    for (const auto& entry : own) known.emplace(entry.key());
  }
  for (const std::string& assignment : assignments) {
    const std::string key = detail::split_assignment(assignment).first;
    if (known.contains(key)) continue;
    std::string list;
    for (const auto& name : known) list += " " + name;
    throw UsageError("there is no setting '{}'{}\nsettings:{}", key,
                     suggestion(key, std::vector(known.begin(), known.end())), list);
  }
}

VTX_INLINE std::vector<JsonObject> sweep_points(std::span<const std::string> assignments,
                                                const JsonObject& settings) {
  JsonObject values;
  for (const std::string& assignment : assignments) {
    const auto [key, text] = detail::split_assignment(assignment);
    if (const Json* standing = settings.if_contains(key))
      values[key] = detail::setting_values(key, text, *standing);
  }
  std::vector<JsonObject> points(1);
  for (const auto& entry : values) {
    const JsonArray& choices = entry.value().get_array();
    if (choices.empty()) throw UsageError("the setting {} needs a value", std::string_view(entry.key()));
    if (points.size() * choices.size() > max_sweep_points)
      throw UsageError("a sweep may have at most {} combinations of values", max_sweep_points);
    for (const JsonObject& point : std::exchange(points, {})) {
      for (const Json& choice : choices) points.emplace_back(point)[entry.key()] = choice;
    }
  }
  return points;
}

VTX_INLINE void require_setting(const JsonObject& settings, std::string_view key, double lowest,
                                double highest) {
  const auto value = from_json<double>(settings.at(key), key);
  if (std::isnan(value) || value < lowest || value > highest) {
    throw UsageError("the setting {} must be from {} to {}, not {}", key, lowest, highest, value);
  }
}

}  // namespace vtx
