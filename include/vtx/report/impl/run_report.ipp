#include <algorithm>
#include <array>
#include <format>
#include <map>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include <boost/algorithm/string/case_conv.hpp>

#include <vtx/io/csv.hpp>
#include <vtx/metrics/metric_style.hpp>
#include <vtx/report/configuration.hpp>
#include <vtx/report/figures.hpp>
#include <vtx/report/html.hpp>
#include <vtx/report/latex.hpp>
#include <vtx/report/run_report.hpp>
#include <vtx/report/significance.hpp>
#include <vtx/report/sweep.hpp>

namespace vtx {
namespace detail {

/// The best value in each column of an experiment's table, as it is printed, unless all are equal.
VTX_INLINE TableCells best_table_cells(const StoredRun& run) {
  std::map<std::string, std::multimap<double, std::size_t>> values;  // by key, the best first
  for (std::size_t row = 0; row < run.rows.size() && !run.test_clips.empty(); ++row) {
    for (const auto& entry : run.rows[row].metrics) {
      if (!entry.value().is_number()) continue;
      const double printed = std::stod(format_metric(entry.key(), entry.value().to_number<double>()));
      values[entry.key()].emplace(lower_is_better(entry.key()) ? printed : -printed, row);
    }
  }
  TableCells cells;
  for (const auto& [key, ranked] : values) {
    const std::size_t column =
        std::ranges::find(run.table.columns, metric_heading(key)) - run.table.columns.begin();
    const auto worse = ranked.upper_bound(ranked.begin()->first);
    if (worse == ranked.end()) continue;
    for (const auto& best : std::ranges::subrange(ranked.begin(), worse)) cells.emplace(best.second, column);
  }
  return cells;
}

/// "baseline · commit 1a2b3c4d5e (dirty) · data 9f8e7d6c · 600 train clips"
VTX_INLINE std::string run_byline(const StoredRun& run) {
  std::string line = run.label;
  if (run.run.contains("commit")) {
    line += std::format(" · commit {:.10}{}", member<std::string>(run.run, "commit"),
                        member_or(run.run, "dirty", false) ? " (dirty)" : "");
  }
  if (const Json* dataset = run.run.if_contains("dataset")) {
    line += std::format(" · data {:.8}", member<std::string>(*dataset, "checksum"));
    for (const auto& split : member<JsonObject>(*dataset, "splits"))
      line += std::format(" · {} {} clips", member<std::size_t>(split.value(), "clips"),
                          std::string_view(split.key()));
  }
  return line;
}

/// Runs whose tables have the same columns and test data, as one run; else they stay as they are.
VTX_INLINE std::vector<StoredRun> join_alike_runs(std::span<const StoredRun> runs, std::size_t test_sets) {
  const auto fits = [&](const StoredRun& run) {
    return !run.test_clips.empty() && run.table.columns == runs[0].table.columns &&
           run.table.rows.size() == run.rows.size() &&
           std::ranges::none_of(run.table.rows, std::ranges::empty);
  };
  std::vector<StoredRun> all(runs.begin(), runs.end());
  if (runs.size() < 2) return all;
  if (test_sets != 1 || !std::ranges::all_of(runs, fits)) {
    for (StoredRun& run : all) run.table.title = std::format("{}: {}", run.label, run.table.title);
    return all;
  }
  StoredRun joined{.table = {runs[0].table.title, runs[0].table.columns}, .test_clips = runs[0].test_clips};
  for (StoredRun& run : all) {
    if (run.table.title != joined.table.title) joined.table.title = "All runs";
    std::ranges::move(run.rows, std::back_inserter(joined.rows));
    for (auto& cells : run.table.rows)
      joined.table.rows.emplace_back(std::move(cells))[0].insert(0, run.label + ": ");
    for (const std::string& remark : run.table.notes) {
      const bool is_common = std::ranges::all_of(
          runs, [&](const StoredRun& other) { return std::ranges::contains(other.table.notes, remark); });
      if (!is_common) joined.table.notes.push_back(std::format("{}: {}", run.label, remark));
      if (is_common && &run == all.data()) joined.table.notes.push_back(remark);
    }
  }
  return {joined};
}

class RunReport {
 public:
  explicit RunReport(std::span<const StoredRun> runs)
      : runs_(runs),
        rows_(report_rows(runs)),
        groups_(group_by_test_data(rows_)),
        shown_(join_alike_runs(runs, groups_.size())) {}

  std::string tables(std::string (*format)(const Table&)) const {
    std::string text;
    for (const auto& part : {results(), significance(), sweeps(), differences()}) {
      for (const Table& table : part) text += (text.empty() ? "" : "\n") + format(table);
    }
    return text;
  }

  std::vector<std::vector<std::string>> spreadsheet() const {
    std::vector<std::vector<std::string>> lines{{"run", "row"}};
    for (const ReportRow& row : rows_) {
      JsonObject values = row.row->metrics;
      for (const auto& margin : member_or(row.row->details, "margins", JsonObject()))
        values[std::string(margin.key()) + "_margin"] = margin.value();
      std::vector<std::string> cells{row.run->label, row.row->name}, &header = lines.front();
      for (const auto& entry : values) {
        const std::size_t column = std::find(header.begin() + 2, header.end(), entry.key()) - header.begin();
        if (column == header.size()) header.emplace_back(entry.key());
        cells.resize(header.size());
        if (!entry.value().is_null()) cells[column] = format_cell(entry.value());
      }
      lines.push_back(std::move(cells));
    }
    for (auto& cells : lines) cells.resize(lines.front().size());
    return lines;
  }

  std::string page(const ReportOptions& options) const {
    Thumbnails thumbnails;
    std::string links, body;
    int sections = 0;
    const auto section = [&](std::string_view title, std::string_view about, const std::string& html) {
      if (html.empty()) return;
      links += std::format("<a href=\"#part{}\">{}</a>", ++sections, title);
      body += std::format("<h2 id=part{}>{}</h2>{}\n{}", sections, title,
                          about.empty() ? "" : html_text("p", about, "faint"), html);
    };
    const auto as_html = [](const std::vector<Table>& tables) {
      std::string html;
      for (const Table& table : tables) html += html_table(table);
      return html;
    };
    const auto figures = [&](std::string (AnswerFigures::*figure)() const) {
      std::string html;
      for (const auto& rows : groups_) html += (AnswerFigures{rows, options.examples, thumbnails}.*figure)();
      return html;
    };

    std::string bylines, scores;
    std::vector<Table> tables = results(), records;
    if (runs_.size() == 1) tables[0].title.clear();
    for (std::size_t i = 0; i < shown_.size(); ++i)
      scores += html_table(tables[i], best_table_cells(shown_[i]));
    for (const StoredRun& run : runs_) {
      bylines += html_text("div", run_byline(run));
      records.push_back(run_record(run));
    }
    section("Results", "", scores);
    section("Significance", "",
            as_html(significance()) +
                (groups_.size() > 1
                     ? html_text("p", "Runs with different test clips or captions are not compared.", "faint")
                     : ""));
    section("Sweeps", "", as_html(sweeps()));
    section("Training", "Each row's first seed. A dot marks the epoch that was kept.",
            training_figures(rows_));
    section("Text to video",
            "The five best videos for a query, whose own is beside it. Examples are taken at even steps "
            "through the test split.",
            figures(&AnswerFigures::videos_for_text));
    section("Video to text", "The five best captions for a video. Only the video's own count as right.",
            figures(&AnswerFigures::texts_for_video));
    section("Captions", "Generated captions beside the first references.",
            figures(&AnswerFigures::generated_captions));
    section("Configuration", "",
            as_html(differences()) + "<details><summary>All that was recorded</summary>" + as_html(records) +
                "</details>\n");
    return html_page(
        runs_.size() == 1 ? runs_[0].table.title : std::format("{} runs compared", runs_.size()),
        std::format("<div class=\"faint bylines\">{}</div><nav>{}</nav>\n{}", bylines, links, body),
        std::string(figure_style) + thumbnails.style(options.pictures_s));
  }

 private:
  std::vector<Table> results() const {
    std::vector<Table> tables(shown_.size());
    std::ranges::transform(shown_, tables.begin(), &StoredRun::table);
    return tables;
  }

  std::vector<Table> significance() const {
    std::vector<Table> tables(groups_.size());
    std::ranges::transform(groups_, tables.begin(), significance_table);
    return without_empty(std::move(tables));
  }

  std::vector<Table> sweeps() const {
    std::vector<Table> tables;
    for (const ReportRow& row : rows_) {
      if (!row.row->details.contains("sweep")) continue;
      tables.push_back(sweep_table(member<Sweep>(row.row->details, "sweep")));
      tables.back().title = "Sweep of " + row.label;
    }
    return tables;
  }

  std::vector<Table> differences() const {
    // A captioner's settings say nothing beside a retriever's.
    std::array<std::vector<ReportRow>, 2> by_task;
    for (const ReportRow& row : rows_) by_task[row.row->details.contains("captions") ? 0 : 1].push_back(row);
    return without_empty(
        {run_differences(runs_), setting_differences(by_task[0]), setting_differences(by_task[1])});
  }

  static std::vector<Table> without_empty(std::vector<Table> tables) {
    std::erase_if(tables, [](const Table& table) { return table.rows.empty(); });
    return tables;
  }

  std::span<const StoredRun> runs_;
  std::vector<ReportRow> rows_;
  std::vector<std::vector<ReportRow>> groups_;
  std::vector<StoredRun> shown_;  // one for each table of results
};

}  // namespace detail

VTX_INLINE void write_report(const Path& path, std::span<const StoredRun> runs,
                             const ReportOptions& options) {
  const detail::RunReport report(runs);
  const std::string kind = boost::to_lower_copy(path.extension().string());
  if (kind == ".html") return write_atomically(path, report.page(options), Durability::cached);
  if (kind == ".md") return write_atomically(path, report.tables(format_table));
  if (kind == ".tex") return write_atomically(path, report.tables(format_latex));
  if (kind == ".csv") return write_csv(path, report.spreadsheet());
  throw UsageError("cannot tell what to write to {}; end its name in .html, .md, .tex or .csv",
                   path.string());
}

}  // namespace vtx
