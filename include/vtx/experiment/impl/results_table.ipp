#include <algorithm>
#include <array>
#include <cctype>
#include <utility>
#include <vector>

#include <boost/algorithm/string/replace.hpp>

#include <vtx/experiment/results_table.hpp>

namespace vtx {
namespace detail {

VTX_INLINE bool is_rank_metric(std::string_view key) {
  return key.starts_with("t2v_") || key.starts_with("v2t_");
}

VTX_INLINE std::string metric_heading(std::string key) {
  if (key == "ter") return "TER";
  using Rule = std::pair<const char*, const char*>;
  for (const auto& [part, shown] :
       {Rule{"_median_rank", " MdR"}, Rule{"_mean_rank", " MnR"}, Rule{"2v_r", "2v R@"},
        Rule{"2t_r", "2t R@"}, Rule{"t2v", "T2V"}, Rule{"v2t", "V2T"}, Rule{"bleu", "BLEU-"},
        Rule{"meteor_", "METEOR-"}, Rule{"rouge_l", "ROUGE-L"}, Rule{"cider_d", "CIDEr-D"},
        Rule{"distinct_share", "Distinct"}}) {
    boost::replace_first(key, part, shown);
  }
  return key;
}

}  // namespace detail

VTX_INLINE Table results_table(std::string title, std::span<const RowResult> results,
                               std::span<const Published> published) {
  Table table{.title = std::move(title), .columns = {"Model"}};
  const auto add_note = [&](const std::string& text) {
    if (!text.empty() && !std::ranges::contains(table.notes, text)) table.notes.push_back(text);
  };
  std::vector<std::string> keys;
  for (const RowResult& result : results) {
    for (const auto& entry : result.metrics) {
      // The second video-to-text protocol is in the JSON only.
      const bool shown = entry.value().is_number() && !entry.key().starts_with("v2t_caption_");
      if (shown && !std::ranges::contains(keys, entry.key())) keys.emplace_back(entry.key());
    }
    add_note(member_or<std::string>(result.details, "protocol", ""));
    for (const auto& warning : member_or<std::vector<std::string>>(result.details, "warnings", {})) {
      add_note(std::format("{}: {}.", result.name, warning));
    }
  }
  for (const std::string& key : keys) table.columns.push_back(detail::metric_heading(key));

  bool cites = false;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Json paper = published.empty() ? Json() : to_json(published[i]);
    auto& cells = table.rows.emplace_back(1, results[i].name);
    for (const std::string& key : keys) {
      std::string& cell = cells.emplace_back();
      if (const Json* value = results[i].metrics.if_contains(key); value != nullptr && value->is_number()) {
        cell = std::format("{:.1f}", value->to_number<double>() * (detail::is_rank_metric(key) ? 1 : 100));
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
