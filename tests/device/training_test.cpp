#include <array>
#include <cmath>
#include <functional>
#include <numeric>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/models/saved_retrieval_model.hpp>

#include "device/gpu.hpp"
#include "device/noise_clips.hpp"
#include "support/caption_run.hpp"
#include "support/colour_run.hpp"
#include "support/tensors.hpp"
#include "support/vslan.hpp"
#include "support/w2vv.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace vtx;
using test::gpu;

namespace {

template <class Temporal, class Score>
struct Dual : test::TinyXClip {
  using Model = DualEncoder<Towers<AnyVisual, AnyText>, Temporal>;
  using Loss = Contrastive<Score>;
};

struct ClosedForm : test::TinyXClip {
  using Model = Aligned<AnyVisual, AnyText>;
  static constexpr AlignedOptions options{.robust = true};
};

struct Retrieving : test::TinyVnsGru<> {
  using Model = RetrievingGru<AnyVisual, AnyText>;
  using Reinforcement = SelfCritical<CiderDReward, {.epochs = 1, .cross_entropy_share = 0.5}>;
  using Choice = ByConsensus<{.beams = 2, .samples = 2}>;
  static inline const RetrievingGruOptions options{.hidden_width = 32, .factor_width = 16, .word_width = 16};
};

struct NoiseRun {
  test::TemporaryFolder data, out;
  test::ScopedVariable cache{"VTX_CACHE", out / "cache"};
  std::string visual, text;

  explicit NoiseRun(std::string visual_tower = "vit", std::string text_tower = "bert")
      : visual(std::move(visual_tower)), text(std::move(text_tower)) {
    test::write_noise_clips(data, visual);
  }

  Path model(c10::Device device) const { return out / device.str() / "row/model"; }

  std::vector<Sample> samples(Split split) const {
    Problems problems;
    return load_dataset({.folder = data.path()}, problems)[split];
  }

  // Each update's loss, if the row trains.
  at::Tensor train(const Row& recipe, c10::Device device, const std::string& precision,
                   std::vector<std::string> arguments) const {
    arguments.insert(
        arguments.end(),
        {"--data", data.path(), "--out", out / device.str(), "--visual", test::fixture("towers") / visual,
         "--text", test::fixture("towers") / text, "--device", device.str(), "--precision", precision});
    run_rows("test", arguments, {"Test"}, {recipe});
    const Json details = read_json(out / device.str() / "results.json").at_pointer("/rows/0/details");
    const Json* curve = find_member(details, "loss_curve");
    return curve == nullptr ? at::ones({1}) : at::tensor(member<std::vector<double>>(*curve, "loss"));
  }

  void compare_training(const Row& recipe, const std::vector<std::string>& arguments) const {
    const at::Tensor expected = train(recipe, at::kCPU, "fp32", arguments);
    CHECK(test::distance(train(recipe, gpu(), "fp32", arguments) / expected, at::ones_like(expected)) < 2e-3);
  }

  void compare_retrieval(const Row& recipe, const std::vector<std::string>& arguments) const {
    compare_training(recipe, arguments);
    const auto scores = [&](c10::Device trained_on, c10::Device run_on) {
      auto all = score_samples(*load_retrieval_model(model(trained_on), {run_on}), samples(Split::test),
                               TensorCache::none());
      return at::from_blob(all.data(), {std::ssize(all)}).clone();
    };
    const at::Tensor expected = scores(at::kCPU, at::kCPU);
    CHECK(test::distance(scores(at::kCPU, gpu()), expected) < 1e-4);
    CHECK(test::distance(scores(gpu(), at::kCPU), expected) < 2e-2);
  }

  void compare_captioning(const Row& recipe, const std::vector<std::string>& arguments) const {
    compare_training(recipe, arguments);
    const auto captions = [&](c10::Device run_on) {
      const auto saved = load_captioner(model(gpu()), {run_on});
      CHECK(saved->network().parameters().front().device() == run_on);
      return saved->caption(saved->read(samples(Split::test), TensorCache::none()));
    };
    CHECK(captions(gpu()) == captions(at::kCPU));
  }
};

// From an epoch's first update to its last.
struct WaitingBan : Callback {
  std::int64_t batches = 0;

  ~WaitingBan() override { test::forbid_waits(false); }
  void before_epoch(const TrainState& /*state*/, std::int64_t count) override {
    batches = count;
    test::forbid_waits(true);
  }
  void after_update(const TrainState& state, double /*loss*/) override {
    if (state.batch == batches) test::forbid_waits(false);
  }
};

void train_without_waits(Module& model, Task& task, const char* metric) {
  AdamW optimizer({{trainable_state_of(model), 3e-3}});
  optimizer.scale_loss();
  WaitingBan ban;
  const TrainState state =
      fit(model, task, optimizer,
          {.epochs = 5, .schedule = exponential_decay(1, 1), .selection = select_by(metric)},
          std::array<Callback*, 1>{&ban});
  CHECK(state.history.back().loss < state.history.front().loss);
}

// Fits a line, with a loss that is not finite at update `poisoned`.
struct LineTask : Task {
  Linear line{at::zeros({1, 3}), at::zeros({1})};
  std::int64_t losses = 0, poisoned = -1;

  std::int64_t batches_in(int /*epoch*/) const override { return 4; }
  void begin_epoch(int /*epoch*/, Random /*random*/) override {}
  at::Tensor loss(std::int64_t /*batch*/, Random random) override {
    const at::Tensor x = upload(random_normal({5, 3}, random), gpu());
    return (line.forward(x) - x.sum(1, true)).square().mean() * (losses++ == poisoned ? NAN : 1);
  }
  JsonObject validate() override { return {{"loss", 0}}; }

  TrainState train(const Path& checkpoint) {
    line.to(gpu());
    make_trainable(line);
    AdamW optimizer({{state_of(line), 0.1}});
    optimizer.scale_loss();
    return fit(line, *this, optimizer,
               {.epochs = 2,
                .schedule = warmup_cosine(0),
                .selection = select_by("loss"),
                .checkpoint = checkpoint,
                .checkpoint_every = 1});
  }
};

}  // namespace

TEST_CASE("Heads on frozen towers train as on the CPU, and their models move both ways") {
  const NoiseRun run;
  SECTION("X-CLIP") {
    run.compare_retrieval(row<Dual<FrameTransformer, MultiGrained>>("Row"),
                          {"--epochs", "1", "--set", "start_aligned=true", "--set", "robust=true"});
  }
  SECTION("CLIP4Clip") { run.compare_retrieval(row<Dual<FrameLstm, Cosine>>("Row"), {"--epochs", "1"}); }
  SECTION("Tight") {
    run.compare_retrieval(row<Dual<MeanPool, TightTransformer>>("Row"),
                          {"--epochs", "1", "--set", "learning_rate=1e-4"});
  }
  SECTION("Closed form") { run.compare_retrieval(row<ClosedForm>("Row"), {}); }
}

TEST_CASE("Word2VisualVec and its captioner train as on the CPU") {
  const NoiseRun run;
  const std::vector<std::string> settings{"--epochs", "1", "--set", "learning_rate=1e-4"};
  SECTION("Squared error") { run.compare_retrieval(row<test::TinyW2vv>("Row"), settings); }
  SECTION("Ranking") { run.compare_retrieval(row<test::TinyW2vvPlusPlus>("Row"), settings); }
  SECTION("LSTM") {
    run.compare_captioning(row<test::TinyLstm<{.sources = test::all_tags, .embeds = true}>>("Row"),
                           {"--epochs", "1", "--set", "tagger_epochs=2"});
  }
}

TEST_CASE("Towers are fine-tuned as on the CPU, from stored frames") {
  const auto settings = GENERATE(std::array{"frozen_blocks=-1", "unmasked=true"},
                                 std::array{"frozen_blocks=1", "activation_gib=0"},
                                 std::array{"frozen_blocks=1", "stem_cache_gib=0"});
  CAPTURE(settings);
  NoiseRun("clip", "clip")
      .compare_retrieval(row<test::TinyXClip>("Row"),
                         {"--epochs", "1", "--freeze", "none", "--set", "tower_learning_rate=1e-4", "--set",
                          settings[0], "--set", settings[1]});
}

TEST_CASE("Captioners train as on the CPU, and write the same on both") {
  const NoiseRun run;
  SECTION("VNS-GRU") {
    run.compare_captioning(row<test::TinyVnsGru<>>("Row"), {"--epochs", "2", "--set", "teacher_share=0.5",
                                                            "--set", "tagger_epochs=2", "--set", "beams=2"});
  }
  SECTION("Retrieving") { run.compare_captioning(row<Retrieving>("Row"), {"--epochs", "1"}); }
  SECTION("VSLAN") { run.compare_captioning(row<test::TinyVslan>("Row"), {"--epochs", "1"}); }
}

TEST_CASE("A table runs in half precision, with losses near those of fp32") {
  const NoiseRun run;
  const std::string precision = GENERATE("fp16", "bf16");
  const std::vector<std::string> arguments{"--epochs", "1",
                                           "--freeze", "visual",
                                           "--set",    "learning_rate=1e-5",
                                           "--set",    "tower_learning_rate=1e-6"};
  const at::Tensor expected = run.train(row<test::TinyXClip>("Row"), at::kCPU, "fp32", arguments);
  CHECK(test::distance(run.train(row<test::TinyXClip>("Row"), gpu(), precision, arguments) / expected,
                       at::ones_like(expected)) < 0.1);
}

TEST_CASE("Frames that were stored for another tower or sampler are refused") {
  CHECK_THROWS_WITH(NoiseRun().train(row<test::TinyXClip>("Row"), gpu(), "fp32", {"--frames", "uniform:2"}),
                    ContainsSubstring("vtx encode --pixels"));
}

TEST_CASE("Fine-tuning in fp16 learns, and never makes the host wait") {
  const std::string text_name = GENERATE("clip", "distilbert");
  const NoiseRun run("clip", text_name);
  const Runtime runtime{gpu(), Precision::fp16};
  const auto visual = load_visual_tower(test::tiny_tower("clip"), runtime);
  const auto text = load_text_tower(test::tiny_tower(text_name), runtime);
  const bool plain = text_name == "clip";
  unfreeze(*visual, plain ? -1 : 1);
  unfreeze(*text, plain ? -1 : 1);
  Retriever model(
      {visual, text, frame_sampling<OnePerSecond<12>>(), PartFactory<TemporalEncoder>::of<MeanPool>(),
       plain ? PartFactory<Similarity>::of<UnmaskedMultiGrained>()
             : PartFactory<Similarity>::of<MultiGrained>(),
       12, 16},
      Random{0});
  Problems problems;
  const RetrievalSplit clips(model, run.samples(Split::train), TensorCache(), problems),
      validation(model, run.samples(Split::validation), TensorCache(), problems);
  RetrievalTask task(model, clips, validation,
                     {.epoch = ShuffledPairs::epoch,
                      .loss = symmetric_contrastive_loss,
                      .batch_size = 8,
                      .dropout = 0.1,
                      .memory = {.activation_gib = plain ? 1.0 : 0.0}});
  train_without_waits(model, task, "t2v_r1");
}

TEST_CASE("VNS-GRU in fp16 learns, and never makes the host wait") {
  at::manual_seed(0);
  VnsGruNetwork network({.visual = 12, .semantic = 10, .hidden = 16, .factor = 8}, at::randn({9, 6}),
                        at::kHalf, Random{0});
  network.to(gpu());
  Ragged captions{at::randint(4, {36}, at::kLong)};
  for (int length = 1; length <= 8; ++length) captions.offsets.push_back(captions.offsets.back() + length);
  const CaptionedClips clips{
      {{Ragged::of_equal(at::rand({4, 1, 12})), Ragged::of_equal(at::rand({4, 1, 10}))}},
      captions,
      {2, 2, 2, 2}};
  auto objective = CaptionObjective::of<CrossEntropy<Fixed<2>>>();
  objective.teacher_epochs = 3;
  objective.batch_size = 4;
  objective.dropout = 0.1;
  CaptionTask task(network, clips, objective, [] { return JsonObject{{"loss", 0}}; });
  train_without_waits(network, task, "loss");
}

TEST_CASE("Though updates are recorded late, divergence names its update and checkpoints resume exactly") {
  const test::TemporaryFolder folder;
  LineTask whole, diverging, resumed;
  const TrainState expected = whole.train({});
  diverging.poisoned = 5;
  CHECK_THROWS_WITH(diverging.train(folder / "checkpoint"), ContainsSubstring("update 2 of epoch 2"));
  CHECK(diverging.line.weight().isfinite().all().item<bool>());
  CHECK(resumed.train(folder / "checkpoint").history.back().loss == expected.history.back().loss);
  CHECK(resumed.losses == 3);
  CHECK(at::equal(resumed.line.weight(), whole.line.weight()));
}
