#include <algorithm>
#include <format>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <vtx/report/configuration.hpp>
#include <vtx/report/sweep.hpp>

namespace vtx {
namespace detail {

/// {"a": {"b": 1}} gives {"a.b": 1}.
VTX_INLINE JsonObject flatten_json(const JsonObject& object) {
  JsonObject flat;
  for (const auto& entry : object) {
    if (entry.value().is_object()) {
      for (const auto& inner : flatten_json(entry.value().get_object()))
        flat[std::string(entry.key()) + "." + std::string(inner.key())] = inner.value();
    } else if (entry.value() != "" && entry.value() != JsonArray()) {
      flat.insert(entry);
    }
  }
  return flat;
}

VTX_INLINE JsonObject row_configuration(const StoredRow& row) {
  JsonObject settings = member_or(row.details, "settings", JsonObject());
  settings["towers"] = member_or(row.details, "towers", JsonObject());
  return flatten_json(settings);
}

/// `table` names a column for each of `objects`, after the one for keys.
VTX_INLINE Table with_differences(Table table, std::span<const JsonObject> objects, bool absence_differs) {
  std::set<std::string_view> seen;
  for (const JsonObject& object : objects) {
    for (const auto& entry : object) {
      if (!seen.insert(entry.key()).second) continue;
      std::vector<std::string> cells{entry.key()};
      bool differs = false;
      for (const JsonObject& other : objects) {
        const Json* value = other.if_contains(entry.key());
        cells.push_back(value == nullptr ? "" : format_cell(*value));
        differs |= value == nullptr ? absence_differs : *value != entry.value();
      }
      if (differs) table.rows.push_back(std::move(cells));
    }
  }
  return table;
}

}  // namespace detail

VTX_INLINE Table run_differences(std::span<const StoredRun> runs) {
  Table table{.title = "How the runs differ", .columns = {""}};
  std::vector<JsonObject> configurations;
  for (const StoredRun& run : runs) {
    table.columns.push_back(run.label);
    JsonObject own = run.run;
    own["arguments"] = own["videos_decoded"] = "";  // what they change shows elsewhere
    configurations.push_back(detail::flatten_json(own));
  }
  return detail::with_differences(std::move(table), configurations, true);
}

VTX_INLINE Table setting_differences(std::span<const ReportRow> rows) {
  Table table{.title = "How the rows' settings differ", .columns = {""}};
  std::vector<JsonObject> configurations;
  for (const ReportRow& row : rows) {
    table.columns.push_back(row.label);
    configurations.push_back(detail::row_configuration(*row.row));
  }
  return detail::with_differences(std::move(table), configurations, false);
}

VTX_INLINE Table run_record(const StoredRun& run) {
  Table table{.title = run.label, .columns = {"Key", "Value"}};
  for (const auto& entry : detail::flatten_json(run.run))
    table.rows.push_back({entry.key(), format_cell(entry.value())});
  for (const StoredRow& row : run.rows) {
    if (const JsonObject settings = detail::row_configuration(row); !settings.empty())
      table.rows.push_back({row.name, format_settings(settings)});
  }
  return table;
}

}  // namespace vtx
