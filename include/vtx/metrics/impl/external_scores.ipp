#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>
#include <utility>

#include <vtx/core/json.hpp>
#include <vtx/data/video_files.hpp>
#include <vtx/io/csv.hpp>
#include <vtx/io/lines.hpp>
#include <vtx/metrics/external_scores.hpp>

namespace vtx {
namespace detail {

struct ImportedScore {
  std::string id;
  int line;
  std::optional<double> value;
};

/// Each item's scores. It has one, or with `one_per_reference` possibly that many.
VTX_INLINE std::vector<std::vector<double>> scores_by_item(const Path& path,
                                                           std::span<const ImportedScore> scores,
                                                           const CaptionReferences& references,
                                                           bool one_per_reference) {
  std::map<std::string, std::size_t> items;
  for (std::size_t item = 0; item < references.size(); ++item) items[references.id(item)] = item;
  Problems problems;
  std::vector<std::vector<double>> result(references.size());
  for (const auto& [id, line, value] : scores) {
    const auto found = items.find(clip_id(id));
    if (found == items.end()) {
      problems.add(
          std::format("{}: \"{:.80}\" is not among the scored clips", file_and_line(path, line), id));
      continue;
    }
    if (!value || !std::isfinite(*value))
      problems.add(std::format("{}: the score of {} is not a number", file_and_line(path, line), id));
    result[found->second].push_back(value.value_or(0));
  }
  for (const auto& [id, item] : items) {
    const std::size_t count = result[item].size();
    if (count == 1 || (one_per_reference && count == references[item].size())) continue;
    problems.add(std::format("{}: {} has {} scores; expected one{}", path.string(), id, count,
                             one_per_reference ? ", or one for each of its references" : ""));
  }
  problems.throw_if_any(path.string());
  return result;
}

/// Scores are small, so a comma is a decimal one.
VTX_INLINE std::optional<double> parse_imported_score(std::string_view cell) {
  std::string text(trim_blanks(cell));
  std::ranges::replace(text, ',', '.');
  double value = 0;
  const auto [stop, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (failure != std::errc() || stop != text.data() + text.size()) return {};
  return value;
}

}  // namespace detail

VTX_INLINE void export_for_spice(const Path& path, const CaptionReferences& references,
                                 std::span<const std::string> hypotheses) {
  const std::vector<SplitCaption> captions = references.split(hypotheses);
  JsonArray entries;
  for (std::size_t item = 0; item < references.size(); ++item) {
    JsonArray texts;
    for (const SplitCaption& reference : references[item]) texts.emplace_back(reference.joined);
    entries.emplace_back(JsonObject{
        {"image_id", references.id(item)}, {"test", captions[item].joined}, {"refs", std::move(texts)}});
  }
  write_json(path, entries);
}

VTX_INLINE ItemStatistics import_spice(const Path& path, const CaptionReferences& references) {
  const Json document = read_json(path);
  const auto has_id = [](const Json& entry) { return find_member(entry, "image_id") != nullptr; };
  if (!document.is_array() || !std::ranges::all_of(document.get_array(), has_id)) {
    throw Error("{} is not SPICE's output: expected a list of objects with image_id and scores",
                path.string());
  }
  std::vector<detail::ImportedScore> scores;
  for (const Json& entry : document.get_array()) {
    const Json& id = entry.at("image_id");
    std::error_code ignored;
    const Json* score = entry.find_pointer("/scores/All/f", ignored);
    scores.push_back(
        {id.is_string() ? std::string(id.get_string()) : boost::json::serialize(id), 0,
         score != nullptr && score->is_number() ? std::optional(score->to_number<double>()) : std::nullopt});
  }
  ItemStatistics spice{"spice", detail::scores_by_item(path, scores, references, false)};
  for (std::vector<double>& item : spice.items) item.push_back(1);
  return spice;
}

VTX_INLINE void export_for_sts(const Path& path, const CaptionReferences& references,
                               std::span<const std::string> hypotheses) {
  const std::vector<SplitCaption> captions = references.split(hypotheses);
  std::vector<std::vector<std::string>> rows{{"id", "hypothesis", "reference", "score"}};
  for (std::size_t item = 0; item < references.size(); ++item) {
    for (const SplitCaption& reference : references[item]) {
      rows.push_back({references.id(item), captions[item].text, reference.text, ""});
    }
  }
  write_csv(path, rows);
}

VTX_INLINE std::vector<ItemStatistics> import_sts(const Path& path, const CaptionReferences& references) {
  const ColumnNames id_names{"id", "clipid", "videoid"};
  const ColumnNames score_names{"score", "sts", "similarity"};
  const CsvTable table = read_csv(path, {id_names, score_names});
  const auto id = table.column(id_names);
  const auto score = table.column(score_names);
  std::vector<detail::ImportedScore> scores;
  for (const CsvRow& row : table.rows) {
    if (row.cells.size() > table.header.cells.size()) {
      throw Error(
          "{}: more cells than the header has; write scores with a decimal point, and quote text with commas",
          file_and_line(path, row.line));
    }
    scores.push_back({std::string(row[id]), row.line, detail::parse_imported_score(row[score])});
  }
  ItemStatistics mean{"sts"};
  ItemStatistics highest{"sts_max"};
  for (const std::vector<double>& values : detail::scores_by_item(path, scores, references, true)) {
    mean.items.push_back({std::reduce(values.begin(), values.end()) / static_cast<double>(values.size()), 1});
    highest.items.push_back({std::ranges::max(values), 1});
  }
  return {mean, highest};
}

VTX_INLINE void write_item_scores(const Path& path, const CaptionReferences& references,
                                  std::span<const std::string> hypotheses,
                                  std::span<const ItemStatistics> metrics) {
  std::vector<std::vector<std::string>> rows{{"id", "hypothesis"}};
  for (const ItemStatistics& metric : metrics) rows[0].push_back(metric.key);
  for (std::size_t item = 0; item < references.size(); ++item) {
    rows.push_back({references.id(item), hypotheses[item]});
    for (const ItemStatistics& metric : metrics)
      rows.back().push_back(std::format("{}", metric.item_score(item)));
  }
  write_csv(path, rows);
}

}  // namespace vtx
