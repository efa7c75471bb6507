#include <iostream>
#include <sstream>

#include <boost/scope/scope_exit.hpp>
#include <boost/scope/unique_fd.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>
#include <fcntl.h>
#include <sys/file.h>

#include <vtx/experiment/retrieval_result.hpp>
#include <vtx/experiment/run_table.hpp>
#include <vtx/experiment/training.hpp>

#include "support/files.hpp"

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinAbs;
using namespace vtx;

namespace {

// A table whose one row trains nothing. Validation likes a rate of 2, and test the highest rate.
struct TrialTable {
  test::TemporaryFolder data, out;
  test::ScopedVariable cache{"VTX_CACHE", out / "cache"};
  Path features = data.write("features.npy", "never read");
  std::vector<std::string> ran;
  std::size_t fail_at = 0;
  std::string log;
  Row made{.name = "Row",
           .settings = {{"rate", 1}, {"kind", "a"}},
           .check = [](const RowContext&, Problems&) {},
           .run = [this](const RowContext& context) { return run_row(context); },
           .takes_features = true,
           .estimate = [](const RowContext&) { return TimeEstimate{10, {{"features", 5}}}; }};

  TrialTable() { data.write("captions.id.csv", "video,split,caption\na,train,x\nb,val,y\nc,test,z\n"); }

  RowResult run_row(const RowContext& context) {
    const auto rate = member<double>(context.settings, "rate");
    const auto kind = member<std::string>(context.settings, "kind");
    ran.push_back(std::format("{}{} seed {}", rate, kind, context.seed));
    write_atomically(context.folder / "model/weights", ran.back(), Durability::cached);
    if (ran.size() == fail_at) throw Error("killed");
    if (rate > 50) throw Diverged("diverged");
    RowResult result{.model = context.folder / "model",
                     .metrics = {{"t2v_r1", 10 * rate + static_cast<double>(context.seed * context.seed)}}};
    record_validation(result.details, "t2v_mean_rank",
                      {{"t2v_mean_rank", std::abs(rate - 2) + (kind == "b" ? 1 : 2)}});
    return result;
  }

  Json run(std::vector<std::string> arguments) {
    std::ostringstream printed;
    const boost::scope::scope_exit restore(
        [&, errors = std::cerr.rdbuf(printed.rdbuf()), output = std::cout.rdbuf(printed.rdbuf())] {
          std::cerr.rdbuf(errors);
          std::cout.rdbuf(output);
          log = printed.str();
        });
    arguments.insert(arguments.end(),
                     {"--data", data.path(), "--out", out.path(), "--visual-features", features});
    run_rows("test", arguments, {"Test"}, {made});
    return read_json(out / "results.json").at_pointer("/rows/0");
  }
};

}  // namespace

TEST_CASE_METHOD(TrialTable, "Seeds give a mean with its interval, and the first seed's model") {
  const Json result = run({"--seed", "1", "--seeds", "3"});
  // 11, 14 and 19: scipy.stats.t.interval(0.95, 2, mean, sem) is 14.6667 ± 10.0395.
  CHECK_THAT(result.at_pointer("/metrics/t2v_r1").to_number<double>(), WithinAbs(14.6667, 1e-4));
  CHECK_THAT(result.at_pointer("/details/margins/t2v_r1").to_number<double>(), WithinAbs(10.0395, 1e-4));
  CHECK(result.at_pointer("/details/seeds/2/metrics/t2v_r1") == 19);
  CHECK(read_text(out / "row/model/weights") == "1a seed 1");
  CHECK(read_text(out / "row/seed-3/model/weights") == "1a seed 3");
  CHECK_THAT(log, ContainsSubstring("14.7 ± 10.0") && ContainsSubstring("Estimated time: about 35 s"));

  made.uses_seed = false;
  ran.clear();
  run({"--seeds", "3"});
  CHECK(ran.size() == 1);
  CHECK_THAT(log, !ContainsSubstring("±"));
}

TEST_CASE_METHOD(TrialTable, "A sweep chooses on validation, and shows no other point's test figures") {
  const Json result =
      run({"--set", "rate=9", "--set", "rate=1, 2,43.21,99", "--set", "kind=a,b", "--seeds", "2"});
  CHECK(ran.size() == 9);
  CHECK(ran.back() == "2b seed 1");
  CHECK(result.at_pointer("/metrics/t2v_r1") == 20.5);
  CHECK(result.at("model") == "row/model");
  CHECK(read_text(out / "row/model/weights") == "2b seed 0");
  CHECK(result.at_pointer("/details/settings") == JsonObject{{"rate", 2}, {"kind", "b"}});
  CHECK(result.at_pointer("/details/sweep/points/0/validation/t2v_mean_rank") == 3);
  CHECK(result.at_pointer("/details/sweep/points/7/validation").is_null());
  CHECK_THAT(log, ContainsSubstring("rate=2 kind=b was the best of 8") && !ContainsSubstring("432.1"));
  for (const auto& entry : std::filesystem::recursive_directory_iterator(out.path())) {
    if (entry.is_regular_file()) CHECK_THAT(read_bytes(entry), !ContainsSubstring("432.1"));
  }

  CHECK_THROWS_WITH(run({"--set", "rate=98,99"}), ContainsSubstring("diverged with all 2 settings"));
  CHECK_THROWS_AS(run({"--set", "rate=99"}), Diverged);
  CHECK_THROWS_WITH(run({"--set", "rate=0,001"}), ContainsSubstring("rate cannot be '001'"));
}

TEST_CASE_METHOD(TrialTable, "A table that was killed repeats no finished run") {
  const std::vector<std::string> arguments{"--set", "rate=99,2,3", "--seeds", "3"};
  const Json whole = run(arguments);
  std::vector<std::string> expected = std::exchange(ran, {});
  fail_at = GENERATE(1, 2, 3, 4, 5);
  CHECK_THROWS_WITH(run(arguments), "killed");
  CHECK(run(arguments) == whole);
  expected.insert(expected.begin() + fail_at, expected[fail_at - 1]);
  CHECK(ran == expected);
  CHECK(read_text(out / "row/model/weights") == "2a seed 0");
}

TEST_CASE_METHOD(TrialTable, "A finished run is repeated once its inputs or its model have changed") {
  fail_at = 2;
  CHECK_THROWS_WITH(run({"--seeds", "2"}), "killed");
  SECTION("an input") { data.write("features.npy", "edited"); }
  SECTION("captions in another language") { data.write("captions.en.csv", "video,caption\na,x\n"); }
  SECTION("another run set the model aside") {
    fail_at = 3;
    CHECK_THROWS_WITH(run({"--set", "rate=5"}), "killed");
    std::vector<std::string> kept;
    for (const auto& entry : std::filesystem::directory_iterator(out / "row")) {
      if (entry.path().filename().string().starts_with("earlier-"))
        kept.push_back(read_text(entry.path() / "model/weights"));
    }
    CHECK(kept == std::vector<std::string>{"1a seed 0"});
  }
  ran.clear();
  fail_at = 0;
  run({"--seeds", "2"});
  CHECK(ran.size() == 2);
}

TEST_CASE_METHOD(TrialTable, "A run holds its folder against other runs") {
  const auto is_held = [&] {
    const boost::scope::unique_fd file(open((out / ".lock").c_str(), O_RDWR));
    return flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  };
  made.run = [&](const RowContext& context) {
    CHECK(is_held());
    return run_row(context);
  };
  run({});
  CHECK(!is_held());
}

TEST_CASE_METHOD(TrialTable, "Only rows that read --init take it") {
  CHECK_THROWS_WITH(run({"--init", features}), ContainsSubstring("'Row' cannot start from a saved model"));
  made.takes_init = true;
  made.check = [&](const RowContext& context, Problems&) { CHECK(context.init == features); };
  run({"--init", features});
  CHECK(read_json(out / "results.json").at_pointer("/run/init") == features.c_str());
  CHECK_THROWS_WITH(run({"--init", out / "row/model"}), ContainsSubstring("choose another --out"));
}

TEST_CASE_METHOD(TrialTable,
                 "Other datasets give their training or test clips, or all if they name no splits") {
  const test::TemporaryFolder more, unsplit;
  more.write("captions.id.csv", "video,split,caption\na,train,p\nd,train,q\ne,test,r\n");
  unsplit.write("captions.id.csv", "video,caption\nf,s\ng,t\nh,u\ni,v\n");
  run({"--train", more.path(), "--test", unsplit.path()});
  const Json splits = read_json(out / "results.json").at_pointer("/run/dataset/splits");
  CHECK(splits.at_pointer("/train/clips") == 3);
  CHECK(splits.at_pointer("/validation/clips") == 1);
  CHECK(splits.at_pointer("/test/clips") == 4);
  CHECK_THROWS_WITH(run({"--train", unsplit.path(), "--test", unsplit.path()}),
                    ContainsSubstring("the same clip as f"));
}

TEST_CASE("A retrieval result keeps the best answers, with a tie going to the wrong one") {
  const std::vector<Sample> samples{
      {"a", {}, {"a0", "a1"}}, {"b", {}, {"b0"}}, {"c", {}, {"c0", "c1", "c2"}}};
  const xt::xtensor<float, 2> scores{{5, 5, 1}, {9, 0, 2}, {3, 7, 8}, {4, 1, 6}, {0, 2, 3}, {1, 3, 4}};
  const Json details = retrieval_result(scores, samples).details;
  CHECK(details.at("t2v_ranks") == JsonArray{2, 1, 2, 1, 1, 1});
  CHECK(details.at("top_videos") == JsonArray{{1, 0, 2}, {2, 1, 0}, {2, 0, 1}});
  CHECK(details.at("top_captions") == JsonArray{{1, 0, 3, 2, 5}, {2, 0, 5, 4, 3}, {2, 3, 5, 4, 1}});

  const xt::xtensor<float, 2> right{{1, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0, 0, 1}, {0, 0, 1}};
  const RowResult rescored = retrieval_result(right, scores, samples);
  CHECK(rescored.metrics.at("t2v_r1") == 100.0);
  CHECK(rescored.details.at("top_videos").at(0).at(0) == 0);
  CHECK(rescored.details.at("top_captions") == details.at("top_captions"));
}
