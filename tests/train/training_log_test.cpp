#include <csignal>

#include <boost/scope/scope_exit.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/nn/layers.hpp>
#include <vtx/train/training_log.hpp>

#include "support/files.hpp"

using namespace vtx;

namespace {

// Two epochs of three updates, during one of which it may fail or get a signal.
struct LoggedFit : Task {
  Path folder;
  int fail_at = 0, signal = 0, updates = 0;
  Linear model{at::ones({1, 2}), at::zeros({1})};

  explicit LoggedFit(Path out) : folder(std::move(out)) {}

  std::int64_t batches_in(int /*epoch*/) const override { return 3; }
  void begin_epoch(int /*epoch*/, Random /*random*/) override {}
  at::Tensor loss(std::int64_t /*batch*/, Random random) override {
    if (++updates == fail_at) {
      if (signal == 0) throw Error("killed");
      std::raise(signal);
    }
    return model.forward(at::full({1, 2}, random.uniform())).square().sum();
  }
  JsonObject validate() override { return {{"loss", model.weight().sum().item<double>()}}; }

  void train(std::int64_t checkpoint_every = 0) {
    make_trainable(model);
    AdamW optimizer({{state_of(model), 0.1}});
    TrainingLog log(folder / "logs");
    fit(model, *this, optimizer,
        {.epochs = 2,
         .schedule = warmup_cosine(0),
         .selection = select_by("loss"),
         .checkpoint = folder / "checkpoint",
         .checkpoint_gap_s = 1000,
         .checkpoint_every = checkpoint_every},
        std::array<Callback*, 1>{&log});
  }

  JsonArray lines_without_times() const {
    JsonArray lines;
    std::ifstream file(folder / "logs/log.jsonl");
    for (std::string line; std::getline(file, line);)
      lines.emplace_back(parse_json(line, "log")).as_object().erase("time_s");
    return lines;
  }

  std::vector<std::uintmax_t> event_file_sizes() const {
    std::vector<std::uintmax_t> sizes;
    for (const auto& entry : std::filesystem::directory_iterator(folder / "logs")) {
      if (entry.path().string().contains("tfevents")) sizes.push_back(entry.file_size());
    }
    return sizes;
  }
};

}  // namespace

TEST_CASE("The logs of a resumed run are those of an uninterrupted one") {
  const test::TemporaryFolder folder;
  LoggedFit whole(folder / "whole"), killed(folder / "run"), resumed(folder / "run");
  whole.train();
  const JsonArray expected = whole.lines_without_times();
  REQUIRE(expected.size() == 10);
  CHECK(expected[4].at("kind") == "validation");
  CHECK(expected[5].at("step") == 4);
  CHECK(expected[5].at("epoch") == 2);

  killed.fail_at = GENERATE(2, 4, 6);  // one update after the last checkpoint has been logged
  CHECK_THROWS_WITH(killed.train(2), "killed");
  resumed.train();
  CHECK(resumed.updates == 8 - killed.fail_at);
  CHECK(resumed.lines_without_times() == expected);
  CHECK(resumed.event_file_sizes() == whole.event_file_sizes());
}

TEST_CASE("A signal takes effect once the update in progress is saved") {
  const test::TemporaryFolder folder;
  LoggedFit whole(folder / "whole"), stopped(folder / "run"), resumed(folder / "run");
  whole.train();
  static volatile std::sig_atomic_t received;
  received = 0;
  stopped.signal = GENERATE(SIGINT, SIGTERM);
  stopped.fail_at = GENERATE(2, 3);
  const boost::scope::scope_exit restore([&, old = std::signal(stopped.signal, [](int signal) {
                                               received = signal;
                                             })] { std::signal(stopped.signal, old); });
  CHECK_THROWS_WITH(stopped.train(), "training was interrupted");
  CHECK(int{received} == stopped.signal);
  resumed.train();
  CHECK(resumed.updates == 6 - stopped.fail_at);
  CHECK(at::equal(resumed.model.weight(), whole.model.weight()));
}
