#include <algorithm>
#include <utility>
#include <vector>

#include <vtx/experiment/results_table.hpp>
#include <vtx/metrics/metric_style.hpp>
#include <vtx/report/sweep.hpp>

namespace vtx {

VTX_INLINE Table results_table(std::string title, std::span<const RowResult> results,
                               std::span<const Published> published, std::span<const std::string> columns) {
  Table table{.title = std::move(title), .columns = {"Model"}};
  const auto add_note = [&](const std::string& text) {
    if (!text.empty() && !std::ranges::contains(table.notes, text)) table.notes.push_back(text);
  };
  std::vector<std::string> keys;
  for (const RowResult& result : results) {
    for (const auto& entry : result.metrics) {
      // The second video-to-text protocol is in the JSON only.
      const bool shown = entry.value().is_number() && !entry.key().contains("v2t_caption_");
      if (shown && !std::ranges::contains(keys, entry.key())) keys.emplace_back(entry.key());
    }
    // What follows a semicolon, such as the number of ties, is the row's own. Only the headline row's is
    // shown.
    const auto protocol = member_or<std::string>(result.details, "protocol", "");
    const auto end = results.size() > 1 ? protocol.find("; ") : std::string::npos;
    add_note(end == std::string::npos ? protocol : protocol.substr(0, end) + ".");
    if (end != std::string::npos && &result == &results.back())
      add_note(std::format("{}: {}", result.name, protocol.substr(end + 2)));
    if (const Json* seeds = result.details.if_contains("seeds")) {
      add_note(std::format("Figures with ± are means over {} seeds, with their 95% confidence intervals.",
                           seeds->as_array().size()));
    }
    if (const Json* sweep = result.details.if_contains("sweep"))
      add_note(std::format("{}: {}.", result.name, describe_choice(from_json<Sweep>(*sweep, "sweep"))));
    for (const auto& warning : member_or<std::vector<std::string>>(result.details, "warnings", {})) {
      add_note(std::format("{}: {}.", result.name, warning));
    }
  }
  if (!columns.empty()) {
    std::vector<std::string> measured;
    std::ranges::copy_if(columns, std::back_inserter(measured),
                         [&](const std::string& key) { return std::ranges::contains(keys, key); });
    keys = std::move(measured);
  }
  for (const std::string& key : keys) table.columns.push_back(metric_heading(key));

  bool cites = false;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Json paper = published.empty() ? Json() : to_json(published[i]);
    const Json* margins = results[i].details.if_contains("margins");
    auto& cells = table.rows.emplace_back(1, results[i].name);
    for (const std::string& key : keys) {
      std::string& cell = cells.emplace_back();
      if (const Json* value = results[i].metrics.if_contains(key); value != nullptr && value->is_number()) {
        cell = format_metric(key, value->to_number<double>());
        if (const Json* margin = margins == nullptr ? nullptr : find_member(*margins, key))
          cell += " ± " + format_metric(key, margin->to_number<double>());
      }
      if (const Json* theirs = find_member(paper, key)) {
        cell += std::format(" ({})", theirs->to_number<double>());
        cites = true;
      }
    }
  }
  if (cites) {
    add_note("Published figures are in brackets.");
    for (const RowResult& result : results)
      add_note(member_or<std::string>(result.details, "departures", ""));
  }
  return table;
}

}  // namespace vtx
