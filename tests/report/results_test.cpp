#include <iostream>
#include <sstream>

#include <boost/scope/scope_exit.hpp>
#include <catch2/catch_test_macros.hpp>

#include <vtx/report/results.hpp>

#include "support/files.hpp"

using namespace vtx;

namespace {

std::string publish_one_row(const Path& folder, double score, bool json) {
  std::ostringstream printed;
  const boost::scope::scope_exit restore([old = std::cout.rdbuf(printed.rdbuf())] { std::cout.rdbuf(old); });
  const RowResult row{"base", folder / "base/model", {{"bleu4", score}}, {{"epoch", 3}}};
  publish_results(folder, {"T", {"Row"}, {{"base"}}, {}}, {&row, 1}, {{"seed", 7}}, json);
  return printed.str();
}

}  // namespace

TEST_CASE("Results are printed as a table or as JSON alone") {
  const test::TemporaryFolder folder;
  CHECK(publish_one_row(folder.path(), 0.5, false).starts_with("### T\n"));
  const JsonObject row{
      {"name", "base"}, {"model", (folder / "base/model").string()}, {"metrics", {{"bleu4", 0.5}}}};
  CHECK(parse_json(publish_one_row(folder.path(), 0.5, true), "stdout") ==
        JsonObject{{"rows", JsonArray{row}}});
  const Json stored = read_json(folder / "results.json");
  CHECK(stored.at_pointer("/run/seed") == 7);
  CHECK(stored.at_pointer("/rows/0/details/epoch") == 3);
}

TEST_CASE("A second run into one folder keeps the first one's results and model") {
  const test::TemporaryFolder folder;
  folder.write("base/model/weights", "first");
  folder.write("notes.txt", "mine");
  publish_one_row(claim_output_folder(folder.path(), "x"), 0.25, false);
  publish_one_row(claim_output_folder(folder.path(), "x"), 0.75, false);
  const Json row = read_json(folder / "earlier-1/results.json").at_pointer("/rows/0");
  CHECK(row.at_pointer("/metrics/bleu4") == 0.25);
  CHECK(read_text(folder / "earlier-1" / member<std::string>(row, "model") / "weights") == "first");
  CHECK(read_text(folder / "notes.txt") == "mine");
}

TEST_CASE("Default output folders are numbered") {
  const test::TemporaryFolder folder;
  const boost::scope::scope_exit restore([old = std::filesystem::current_path()] { current_path(old); });
  current_path(folder.path());
  CHECK(claim_output_folder({}, "study") == "runs/study");
  CHECK(claim_output_folder({}, "study") == "runs/study-2");
}
