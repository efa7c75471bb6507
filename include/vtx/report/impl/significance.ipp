#include <algorithm>
#include <cmath>
#include <format>
#include <functional>
#include <optional>
#include <vector>

#include <vtx/metrics/bleu.hpp>
#include <vtx/metrics/bootstrap.hpp>
#include <vtx/metrics/cider.hpp>
#include <vtx/metrics/metric_style.hpp>
#include <vtx/metrics/rouge.hpp>
#include <vtx/report/significance.hpp>

namespace vtx {
namespace detail {

/// Rebuilds a row's metrics clip by clip, from its stored ranks or captions.
class ClipStatistics {
 public:
  explicit ClipStatistics(std::span<const TestClip> clips) : clips_(clips) {}

  /// Added up over the row's seeds.
  std::vector<ItemStatistics> of(const StoredRow& row) {
    const auto seeds = member_or(row.details, "seeds", JsonArray{JsonObject{{"metrics", row.metrics}}});
    std::vector<ItemStatistics> pooled;
    for (const Json& seed : seeds) {
      const Json* own_details = find_member(seed, "details");
      auto metrics = of_seed(own_details == nullptr ? Json(row.details) : *own_details,
                             member<JsonObject>(seed, "metrics"));
      if (&seed == seeds.begin()) {
        pooled = std::move(metrics);
        continue;
      }
      if (!std::ranges::equal(pooled, metrics, {}, &ItemStatistics::key, &ItemStatistics::key)) return {};
      for (std::size_t i = 0; i < pooled.size(); ++i) {
        for (std::size_t clip = 0; clip < clips_.size(); ++clip) {
          std::vector<double>& sums = pooled[i].items[clip];
          std::ranges::transform(sums, metrics[i].items[clip], sums.begin(), std::plus());
        }
      }
    }
    return pooled;
  }

 private:
  std::vector<ItemStatistics> of_seed(const Json& details, const JsonObject& reported) {
    std::vector<ItemStatistics> metrics = caption_statistics(details);
    add_recall(metrics, details, "t2v", 1);
    add_recall(metrics, details, "t2v", 10);
    add_recall(metrics, details, "v2t", 1);
    // A row that scored in a way of its own must not be tested on other figures than it shows.
    std::erase_if(metrics, [&](const ItemStatistics& metric) {
      const auto shown = member_or<std::optional<double>>(reported, metric.key, {});
      return !shown || std::abs(*shown - metric.corpus_score()) > 1e-6;
    });
    return metrics;
  }

  // A clip's captions stay together, as they succeed and fail together.
  void add_recall(std::vector<ItemStatistics>& metrics, const Json& details, const std::string& direction,
                  int k) const {
    const auto ranks = member_or<std::vector<std::int64_t>>(details, direction + "_ranks", {});
    ItemStatistics recall{.key = std::format("{}_r{}", direction, k)};
    std::span rest(ranks);
    for (const TestClip& clip : clips_) {
      const std::size_t queries = direction == "t2v" ? clip.captions.size() : 1;
      if (rest.size() < queries) return;
      const auto hits =
          std::ranges::count_if(rest.first(queries), [k](std::int64_t rank) { return rank <= k; });
      recall.items.push_back({100.0 * static_cast<double>(hits), static_cast<double>(queries)});
      rest = rest.subspan(queries);
    }
    metrics.push_back(std::move(recall));
  }

  std::vector<ItemStatistics> caption_statistics(const Json& details) {
    const Json* by_id = find_member(details, "captions");
    if (by_id == nullptr) return {};
    std::vector<std::string> hypotheses;
    for (const TestClip& clip : clips_) hypotheses.push_back(member<std::string>(*by_id, clip.id));
    if (!scorer_) {
      std::vector<std::vector<std::string>> references;
      for (const TestClip& clip : clips_) references.push_back(clip.captions);
      scorer_.emplace(CaptionReferences(references)).add<Bleu<4>>().add<RougeL>().add<CiderD>();
    }
    return scorer_->statistics(hypotheses);
  }

  std::span<const TestClip> clips_;
  std::optional<CaptionScorer> scorer_;
};

}  // namespace detail

VTX_INLINE Table significance_table(std::span<const ReportRow> rows) {
  Table table{.title = "Paired bootstrap",
              .columns = {"Row", "Against", "Metric", "Difference", "95% interval", "p"}};
  if (rows.size() < 2 || rows[0].run->test_clips.size() < 2) return table;
  detail::ClipStatistics statistics(rows[0].run->test_clips);
  std::vector<std::vector<ItemStatistics>> metrics;
  for (const ReportRow& row : rows) {
    std::vector<ItemStatistics> own = statistics.of(*row.row);
    for (const ItemStatistics& metric : own) {
      const ItemStatistics* baseline = nullptr;
      const ReportRow* against = nullptr;
      for (std::size_t earlier = 0; earlier < metrics.size(); ++earlier) {
        const auto found = std::ranges::find(metrics[earlier], metric.key, &ItemStatistics::key);
        const bool is_namesake = rows[earlier].row->name == row.row->name;
        if (found == metrics[earlier].end() || (baseline != nullptr && !is_namesake)) continue;
        baseline = &*found;
        against = &rows[earlier];
        if (is_namesake) break;
      }
      if (baseline == nullptr) continue;
      const PairedDifference paired = paired_bootstrap(metric, *baseline);
      const double scale = metric_scale(metric.key);
      table.rows.push_back({row.label, against->label, metric_heading(metric.key),
                            std::format("{:+.1f}", scale * paired.difference),
                            std::format("({:+.1f}, {:+.1f})", scale * paired.low, scale * paired.high),
                            std::format("{:.3f}", paired.p_value)});
    }
    metrics.push_back(std::move(own));
  }
  table.notes = {std::format("{} resamples of the {} test clips, each clip with all its captions.",
                             BootstrapOptions().samples, rows[0].run->test_clips.size()),
                 "The intervals cover the choice of test clips, not of seeds; a row's seeds are pooled. p is "
                 "two-sided, and not corrected for the number of comparisons."};
  return table;
}

}  // namespace vtx
