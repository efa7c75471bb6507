#include <algorithm>
#include <format>

#include <vtx/metrics/metric_style.hpp>
#include <vtx/report/sweep.hpp>

namespace vtx {

VTX_INLINE std::string format_settings(const JsonObject& settings) {
  std::string text;
  for (const auto& entry : settings) {
    text += std::format("{}{}={}", text.empty() ? "" : " ", std::string_view(entry.key()),
                        format_cell(entry.value()));
  }
  return text;
}

VTX_INLINE std::size_t best_point(const Sweep& sweep) {
  const auto merit = [&](const SweepPoint& point) -> std::optional<double> {
    if (!point.validation) return std::nullopt;
    return member<double>(*point.validation, sweep.metric) * (lower_is_better(sweep.metric) ? -1 : 1);
  };
  const auto best = std::ranges::max_element(sweep.points, {}, merit);
  if (best == sweep.points.end() || !best->validation)
    throw Error("training diverged with all {} settings of the sweep; try lower learning rates",
                sweep.points.size());
  return best - sweep.points.begin();
}

VTX_INLINE std::string describe_choice(const Sweep& sweep) {
  const SweepPoint& point = sweep.points.at(sweep.chosen);
  return std::format("{} was the best of {} settings on validation, with {} {}",
                     format_settings(point.settings), sweep.points.size(), metric_heading(sweep.metric),
                     format_metric(sweep.metric, member<double>(point.validation.value(), sweep.metric)));
}

VTX_INLINE Table sweep_table(const Sweep& sweep) {
  Table table{.columns = {"Settings", "Validation " + metric_heading(sweep.metric), "Chosen"}};
  for (const auto& [settings, validation] : sweep.points) {
    table.rows.push_back(
        {format_settings(settings),
         validation ? format_metric(sweep.metric, member<double>(*validation, sweep.metric)) : "diverged",
         table.rows.size() == sweep.chosen ? "yes" : ""});
  }
  return table;
}

}  // namespace vtx
