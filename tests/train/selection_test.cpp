#include <catch2/catch_test_macros.hpp>

#include <vtx/train/trainer.hpp>

using namespace vtx;

TEST_CASE("Comprehensive selection judges the kept epoch again under the new maxima") {
  const Selection better = select_comprehensively({"a", "b", "absent", "zero"});
  const auto epoch = [](double a, double b) {
    return EpochRecord{0, {{"a", a}, {"b", b}, {"absent", nullptr}, {"zero", 0}}};
  };
  // The first epoch once scored 1. Now it has (0.5 + 1) / 2, against (1 + 0.6) / 2 and then (1 + 0.4) / 2.
  CHECK(better(std::vector{epoch(1, 100), epoch(2, 60)}, 0));
  CHECK(!better(std::vector{epoch(1, 100), epoch(2, 40)}, 0));
  CHECK(!better(std::vector{epoch(1, 100), epoch(10, 0), epoch(2, 60)}, 0));
  CHECK(!better(std::vector{epoch(1, 100), epoch(1, 100)}, 0));
}

TEST_CASE("Training stops when its patience runs out") {
  struct Scripted : Task {
    std::vector<double> losses{5, 4, 6, 3, 7, 7, 1};
    int epoch = 0;
    std::int64_t batches_in(int /*epoch*/) const override { return 1; }
    void begin_epoch(int number, Random /*random*/) override { epoch = number; }
    at::Tensor loss(std::int64_t /*batch*/, Random /*random*/) override {
      return at::zeros({}).requires_grad_();
    }
    JsonObject validate() override { return {{"loss", losses.at(epoch)}}; }
  } task;
  Module model;
  AdamW optimizer({});
  const TrainState state =
      fit(model, task, optimizer,
          {.epochs = 7, .schedule = exponential_decay(1, 1), .selection = select_by("loss"), .patience = 2});
  CHECK(state.best_epoch == 3);
  CHECK(state.epoch == 6);
}
