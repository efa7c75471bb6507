#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/nn/layers.hpp>
#include <vtx/train/trainer.hpp>

#include "support/files.hpp"
#include "support/tensors.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace vtx;

namespace {

// Fits a line to inputs drawn from both keyed streams. Its validation score peaks where it is told to.
struct LineFit : Task, Callback {
  Linear model{random_normal({1, 4}, {1}), at::zeros({1})};
  std::vector<double> scores{1, 2, 3};
  std::int64_t stop_after = -1, poison_at = -1, step = 0;
  int epoch = 0;
  Random epoch_random{};
  std::vector<at::Tensor> weight_after_epoch;

  std::int64_t batches_in(int /*epoch*/) const override { return 3; }
  void begin_epoch(int number, Random random) override {
    epoch = number;
    epoch_random = random;
  }
  at::Tensor loss(std::int64_t batch, Random random) override {
    const at::Tensor x = random_normal({5, 4}, epoch_random.fork(batch)) + random_normal({5, 4}, random);
    return (model.forward(x) - x.sum(1, true)).square().mean() * (step == poison_at ? NAN : 1);
  }
  JsonObject validate() override {
    weight_after_epoch.push_back(model.weight().clone());
    return {{"score", scores.at(epoch)}};
  }
  void after_update(const TrainState& state, double /*loss*/) override {
    step = state.step;
    if (step == stop_after) throw Error("interrupted");
  }

  TrainState train(const Path& checkpoint = {}, const std::string& identity = "run") {
    make_trainable(model);
    AdamW optimizer({{state_of(model), 0.1, 0.01}});
    return fit(model, *this, optimizer,
               {.epochs = 3,
                .schedule = warmup_cosine(0.2),
                .selection = select_by("score"),
                .checkpoint = checkpoint,
                .identity = identity,
                .checkpoint_interval_s = 0},
               std::array<Callback*, 1>{this});
  }
};

std::string without_times(TrainState state) {
  for (UpdateRecord& update : state.updates) update.time_s = 0;
  return format_json(to_json(state));
}

}  // namespace

TEST_CASE("Training ends with the weights of the best validation epoch") {
  LineFit run;
  run.scores = GENERATE(std::vector<double>{1, 3, 2}, std::vector<double>{3, 3, 2});
  const TrainState state = run.train();
  CHECK(state.best_epoch == 1);
  CHECK(state.step == 9);
  CHECK(at::equal(run.model.weight(), run.weight_after_epoch[1]));
  CHECK(!at::equal(run.model.weight(), run.weight_after_epoch[2]));
}

TEST_CASE("A run that is stopped after any update resumes to the same bits") {
  const test::TemporaryFolder folder;
  LineFit whole, stopped, resumed;
  whole.scores = stopped.scores = resumed.scores =
      GENERATE(std::vector<double>{1, 2, 3}, std::vector<double>{3, 2, 1});
  const TrainState expected = whole.train();
  stopped.stop_after = GENERATE(1, 3, 5, 9);
  CHECK_THROWS_WITH(stopped.train(folder / "checkpoint"), "interrupted");
  CHECK(without_times(resumed.train(folder / "checkpoint")) == without_times(expected));
  CHECK(at::equal(resumed.model.weight(), whole.model.weight()));
  CHECK(resumed.weight_after_epoch.size() == static_cast<std::size_t>(3 - (stopped.stop_after - 1) / 3));
  CHECK_THROWS_WITH(LineFit().train(folder / "checkpoint", "another run"),
                    ContainsSubstring("other data or settings"));
}

TEST_CASE("A non-finite loss stops the run before it touches the weights or the checkpoint") {
  const test::TemporaryFolder folder;
  LineFit run;
  run.poison_at = 3;
  CHECK_THROWS_WITH(run.train(folder / "checkpoint"), ContainsSubstring("diverged at update 1 of epoch 2"));
  CHECK(at::equal(run.model.weight(), run.weight_after_epoch[0]));
  CHECK(at::equal(read_tensors(folder / "checkpoint").tensors.at("best/weight"), run.weight_after_epoch[0]));
}
