#include <format>
#include <string>
#include <utility>

#include <vtx/metrics/confidence.hpp>
#include <vtx/report/seed_summary.hpp>

namespace vtx {

VTX_INLINE RowResult summarise_seeds(std::vector<RowResult> results, std::uint64_t first_seed) {
  RowResult summary = results.at(0);
  if (results.size() == 1) return summary;
  JsonObject margins;
  for (auto& entry : summary.metrics) {
    std::vector<double> values;
    for (const RowResult& result : results) {
      const Json* value = result.metrics.if_contains(entry.key());
      if (value != nullptr && value->is_number()) values.push_back(value->to_number<double>());
    }
    if (values.size() == results.size()) {
      const auto [mean, margin] = mean_interval(values);
      entry.value() = mean;
      margins[entry.key()] = margin;
    } else if (entry.value().is_number()) {
      entry.value() = nullptr;  // a mean over some of the seeds would mislead
    }
  }
  JsonArray seeds, warnings;
  for (std::uint64_t seed = first_seed; RowResult& result : results) {
    for (const auto& warning : member_or<std::vector<std::string>>(result.details, "warnings", {}))
      warnings.emplace_back(std::format("with seed {}, {}", seed, warning));
    JsonObject entry{{"seed", seed++}, {"metrics", std::move(result.metrics)}};
    if (!seeds.empty()) entry["details"] = std::move(result.details);
    seeds.emplace_back(std::move(entry));
  }
  if (!warnings.empty()) summary.details["warnings"] = std::move(warnings);
  summary.details["margins"] = std::move(margins);
  summary.details["seeds"] = std::move(seeds);
  return summary;
}

}  // namespace vtx
