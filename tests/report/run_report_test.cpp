#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/io/csv.hpp>
#include <vtx/metrics/metric_style.hpp>
#include <vtx/report/configuration.hpp>
#include <vtx/report/latex.hpp>
#include <vtx/report/run_report.hpp>
#include <vtx/report/significance.hpp>

#include "support/files.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace vtx;

namespace {

using Cells = std::vector<std::string>;

// 100 clips of `captions` captions each. A row finds all captions of the first so many clips, and no others.
StoredRun run_with_hits(std::string label, const std::vector<std::pair<std::string, int>>& rows,
                        int captions = 1) {
  StoredRun run{.label = std::move(label)};
  for (int clip = 0; clip < 100; ++clip)
    run.test_clips.push_back({.id = std::to_string(clip), .captions = Cells(captions, "x")});
  for (const auto& [name, hits] : rows) {
    JsonArray ranks;
    for (int query = 0; query < 100 * captions; ++query) ranks.emplace_back(query / captions < hits ? 1 : 50);
    run.rows.push_back({name, {{"t2v_r1", hits}}, {{"t2v_ranks", ranks}}});
  }
  return run;
}

std::vector<Cells> comparisons(const std::vector<StoredRun>& runs) {
  std::vector<Cells> lines;
  for (const auto& group : group_by_test_data(report_rows(runs))) {
    std::ranges::copy(significance_table(group).rows, std::back_inserter(lines));
  }
  return lines;
}

}  // namespace

TEST_CASE("Significance resamples clips, so more captions of the same clips add no certainty") {
  const auto lines = comparisons({run_with_hits("a", {{"Old", 40}, {"New", 43}})});
  // The difference is binomial(100, 0.03), whose 2.5% and 97.5% points are 0 and 7.
  REQUIRE(lines.size() == 1);
  CHECK(Cells(lines[0].begin(), lines[0].end() - 1) ==
        Cells{"New", "Old", "T2V R@1", "+3.0", "(+0.0, +7.0)"});
  CHECK(std::stod(lines[0].back()) > 0.05);
  CHECK(comparisons({run_with_hits("a", {{"Old", 40}, {"New", 43}}, 20)}) == lines);
  CHECK(comparisons({run_with_hits("a", {{"Old", 40}, {"New", 70}})}).at(0).back() == "0.001");
}

TEST_CASE(
    "Rows are compared with their namesakes, only on the same test data, and only on the figures they show") {
  std::vector runs{run_with_hits("a", {{"Old", 10}, {"New", 20}}), run_with_hits("b", {{"New", 25}})};
  CHECK(comparisons(runs).at(1).at(1) == "a: New");
  SECTION("other captions") { runs[1].test_clips[7].captions[0] = "y"; }
  SECTION("other figures") { runs[1].rows[0].metrics["t2v_r1"] = 26; }
  CHECK(comparisons(runs).size() == 1);
}

TEST_CASE("A comparison takes in all of a row's seeds") {
  StoredRun run = run_with_hits("a", {{"Old", 10}, {"New", 20}, {"", 40}});
  run.rows[1].details["seeds"] =
      JsonArray{JsonObject{{"metrics", run.rows[1].metrics}},
                JsonObject{{"metrics", run.rows[2].metrics}, {"details", run.rows[2].details}}};
  CHECK(comparisons({run}).at(0).at(3) == "+20.0");
}

TEST_CASE("Captioners are compared by their stored captions") {
  StoredRun run{
      .test_clips = {{.id = "a", .captions = {"satu dua"}}, {.id = "b", .captions = {"tiga empat"}}}};
  run.rows = {{"Half", {{"rouge_l", 0.5}}, {{"captions", JsonObject{{"a", "satu dua"}, {"b", "lima"}}}}},
              {"All", {{"rouge_l", 1}}, {{"captions", JsonObject{{"a", "satu dua"}, {"b", "tiga empat"}}}}}};
  const Cells line = comparisons({run}).at(0);
  CHECK(Cells(line.begin() + 2, line.end() - 1) == Cells{"ROUGE-L", "+50.0", "(+0.0, +100.0)"});
}

TEST_CASE("Only what differs is listed as a difference") {
  const std::vector<StoredRun> runs{{"a",
                                     {{"seed", 0}, {"dataset", JsonObject{{"checksum", "1"}}}},
                                     {},
                                     {{"R", {}, {{"settings", JsonObject{{"epochs", 1}, {"beams", 2}}}}}}},
                                    {"b",
                                     {{"seed", 0}, {"dataset", JsonObject{{"checksum", "2"}}}, {"init", "m"}},
                                     {},
                                     {{"R", {}, {{"settings", JsonObject{{"epochs", 3}}}}}}}};
  CHECK(run_differences(runs).rows == std::vector<Cells>{{"dataset.checksum", "1", "2"}, {"init", "", "m"}});
  CHECK(setting_differences(report_rows(runs)).rows == std::vector<Cells>{{"epochs", "1", "3"}});
}

TEST_CASE("The sample of results format 1 opens, and runs on the same test data share a table") {
  std::vector<StoredRun> runs = read_runs(std::vector(2, test::fixture("formats/results-1.json")));
  runs[0].label = "a";
  runs[1].label = "b";
  runs[1].table.notes.emplace_back("Its own note.");
  const test::TemporaryFolder folder;
  const auto written = [&](const char* name) {
    write_report(folder / name, runs);
    return read_text(folder / name);
  };
  CHECK_THAT(written("a.html"), ContainsSubstring("Text to video") && ContainsSubstring("Video to text") &&
                                    ContainsSubstring("References") && ContainsSubstring("Training loss"));
  CHECK_THAT(written("a.md"), ContainsSubstring("\n| a: X-CLIP") && ContainsSubstring("- b: Its own note.") &&
                                  !ContainsSubstring("### b:") && !ContainsSubstring("settings differ"));
  runs[1].test_clips[0].id = "other";
  runs[1].rows.erase(runs[1].rows.begin());
  CHECK_THAT(written("a.md"), ContainsSubstring("### b:") && ContainsSubstring("\n| X-CLIP"));
}

TEST_CASE("The best figure is bold, unless the others are printed alike") {
  const StoredRun run{
      .table = {"T", {"Model", "T2V R@1", "T2V MnR"}, {{"a", "98.9", "1.0"}, {"b", "99.5", "1.0"}}},
      .rows = {{"a", {{"t2v_r1", 98.9}, {"t2v_mean_rank", 1.01}}},
               {"b", {{"t2v_r1", 99.5}, {"t2v_mean_rank", 1.02}}}},
      .test_clips = {{.id = "clip", .captions = {"x"}}}};
  const test::TemporaryFolder folder;
  write_report(folder / "a.html", {&run, 1});
  CHECK_THAT(read_text(folder / "a.html"), ContainsSubstring("bold\">99.5<") &&
                                               !ContainsSubstring("bold\">98.9<") &&
                                               !ContainsSubstring("bold\">1.0<"));
}

TEST_CASE("Names and captions stay text in every format") {
  const std::string text = R"(=1+1 <script>"a" 'b' \input{x} $y$ 5% & [z](u) |)";
  StoredRun run{text, {{text, text}, {"commit", "<script>"}}, {text, {text, text}, {{text, text}}, {text}}};
  run.test_clips = {{.id = text, .video = text, .captions = {text}}, {.id = "b", .captions = {text}}};
  const JsonArray answers{{0, 1}, {1, 0}}, ranks{1, 1};
  const JsonObject figures{{text, 1}};
  const JsonObject details{
      {"top_videos", answers},
      {"top_captions", answers},
      {"t2v_ranks", ranks},
      {"captions", JsonObject{{text, text}, {"b", text}}},
      {"settings", JsonObject{{text, text}}},
      {"validation_metric", text},
      {"history", JsonArray{JsonObject{{"validation", figures}}}},
      {"sweep",
       JsonObject{{"metric", text},
                  {"points", JsonArray{JsonObject{{"settings", figures}, {"validation", figures}}}}}}};
  run.rows = {{text, {{"t2v_r1", 100}, {text, text}}, details}};
  const std::vector<StoredRun> runs(GENERATE(1, 2), run);
  const test::TemporaryFolder folder;
  const auto written = [&](const char* name) {
    write_report(folder / name, runs);
    return read_text(folder / name);
  };

  CHECK_THAT(written("a.html"), ContainsSubstring("&#60;script&#62;&#34;a&#34; &#39;b&#39;") &&
                                    !ContainsSubstring("<script") && !ContainsSubstring("\"a\""));
  CHECK_THAT(written("a.md"), ContainsSubstring(R"(\<script>"a" 'b' \\input{x} \$y\$ 5% & \[z](u) \|)") &&
                                  !ContainsSubstring(" <script"));
  CHECK_THAT(written("a.tex"),
             ContainsSubstring(R"(\textbackslash{}input\{x\} \$y\$ 5\% \& {}[z](u) \textbar{})") &&
                 !ContainsSubstring("\\input"));
  CHECK_THAT(written("a.CSV"), ContainsSubstring("\n\"'=1+1") && !ContainsSubstring("\"="));
  const CsvTable sheet = read_csv(folder / "a.CSV", {{"row"}});
  CHECK(sheet.rows.at(0).cells == Cells{text, text, "100", text});
  CHECK(format_table({.notes = {"# a", "1. b", "1.5 c"}}).ends_with("- \\# a\n- 1\\. b\n- 1.5 c\n"));
}

TEST_CASE("A table becomes LaTeX") {
  CHECK(format_latex({"T", {"Model", "R@1"}, {{"*a--b", "1.5 ± 0.2"}, {"c"}}, {"A note."}}) ==
        R"(\begin{table}
  \centering
  \caption{T. A note.}
  \begin{tabular}{lr}
    \toprule
    Model & R@1 \\
    \midrule
    {}*a-{}-b & 1.5 $\pm$ 0.2 \\
    c &  \\
    \bottomrule
  \end{tabular}
\end{table}
)");
}

TEST_CASE("A metric's key gives its heading and scale") {
  CHECK(metric_heading("en_t2v_r1") == "EN T2V R@1");
  CHECK(format_metric("en_t2v_r1", 12.34) == "12.3");
  CHECK(metric_heading("human_cider_d") == "Human CIDEr-D");
  CHECK(format_metric("human_cider_d", 1.234) == "123.4");
  CHECK(metric_heading("own_score") == "own_score");
  CHECK(format_metric("own_score", 0.012345678) == "0.01235");
}

TEST_CASE("Results that cannot be read are refused by name") {
  const test::TemporaryFolder folder;
  const auto read = [&](const char* text) {
    return read_runs(std::vector{folder.write("results.json", text)});
  };
  CHECK_THROWS_WITH(read_runs(std::vector{folder.path()}), ContainsSubstring("has no results.json"));
  CHECK_THROWS_WITH(read(R"({"rows": []})"),
                    ContainsSubstring("results.json is not an experiment's results"));
  CHECK_THROWS_WITH(read(R"({"format_version": 2})"), ContainsSubstring("format version 2"));
  const auto runs = read(R"({"format_version": 1, "test_clips": [{"id": "a", "captions": ["x"]}],
                             "rows": [{"name": "R", "details": {"top_videos": [[1]]}}]})");
  CHECK_THROWS_WITH(write_report(folder / "a.html", runs), "the top_videos of R do not match its test clips");
}
