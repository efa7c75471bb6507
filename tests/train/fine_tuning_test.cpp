#include <array>
#include <csignal>
#include <cstdlib>
#include <optional>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <vtx/encoders/frame_transformer.hpp>
#include <vtx/losses/contrastive.hpp>
#include <vtx/losses/multi_grained.hpp>
#include <vtx/media/video.hpp>
#include <vtx/samplers/one_per_second.hpp>
#include <vtx/samplers/shuffled_pairs.hpp>
#include <vtx/train/freeze.hpp>
#include <vtx/train/retrieval_task.hpp>

#include "support/retrieval.hpp"
#include "support/tensors.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace vtx;

TEST_CASE("Unfreezing leaves the embeddings and the first blocks as they are") {
  const auto tower = load_text_tower(test::tiny_tower("bert"), {});
  const int blocks = GENERATE(-1, 0, 1, 2);
  unfreeze(*tower, blocks);
  CHECK(frozen_blocks_of(*tower) == blocks);
  const TensorMap trained = trainable_state_of(*tower);
  for (const char* name : {"words", "positions", "input_norm.bias"})
    CHECK(trained.contains(name) == (blocks < 0));
  CHECK(trained.contains("blocks.0.qkv.weight") == (blocks < 1));
  CHECK(trained.contains("blocks.1.qkv.weight") == (blocks < 2));
  CHECK_THROWS_WITH(unfreeze(*tower, 3),
                    ContainsSubstring("cannot freeze 3 blocks") && ContainsSubstring("to 2"));
}

#ifdef VTX_WITH_FFMPEG

namespace {

// The clips, captions and batches of make_fine_tuning.py. The videos are lossless and need no resizing.
std::vector<Sample> formula_samples(const Path& folder) {
  constexpr std::array subjects{"pria", "a dog", "anak kecil"}, actions{"bermain gitar", "runs", "makan"};
  std::vector<Sample> samples;
  for (int clip = 0; clip < 9; ++clip) {
    const std::string caption = std::format("{} {}", subjects.at(clip % 3), actions.at(clip / 3));
    samples.push_back(
        {std::to_string(clip), {folder / std::format("{}.mkv", clip)}, {caption, caption + " lagi"}});
    if (std::filesystem::exists(samples.back().clip.path)) continue;
    write_video(samples.back().clip.path, 2 + clip % 3,
                [clip](int frame) {
                  Image image = Image::black(24, 24);
                  for (int i = 0; i < std::ssize(image.pixels); ++i)
                    image.pixels[i] = (i * i * (clip + 1) + 40 * frame * i + 25 * clip) % 251;
                  return image;
                },
                {.frame_rate = 1, .encoder = "ffv1", .pixel_format = "bgr0"});
  }
  return samples;
}

std::vector<std::vector<Pair>> formula_batches(std::span<const std::int64_t> /*captions*/, int size,
                                               Random /*random*/) {
  std::vector<std::vector<Pair>> batches(10);
  for (int update = 0; update < 10; ++update) {
    for (int i = 0; i < size; ++i) batches[update].push_back({(update + 2 * (i % 7)) % 9, (update + i) % 2});
  }
  return batches;
}

struct TuningPlan {
  std::string visual = "clip", text = "clip";
  int frozen_blocks = -1;
  bool masked = true;
  Precision precision = Precision::fp32;
  double stem_cache_gib = 0;
  RetrievalObjective objective{ShuffledPairs::epoch, symmetric_contrastive_loss, /*batch_size=*/8,
                               /*dropout=*/0.1};
};

struct Tuning : Callback {
  TuningPlan plan;
  std::vector<Sample> samples;
  Retriever model;
  Problems problems;
  RetrievalSplit split;
  RetrievalTask task;
  std::vector<double> losses;
  std::int64_t killed_after = -1;

  Tuning(const Path& folder, TuningPlan chosen)
      : plan(std::move(chosen)),
        samples(formula_samples(folder)),
        model(parts(), Random{0}),
        split(model, samples, TensorCache(folder / "cache"), problems, plan.stem_cache_gib),
        task(model, split, split, plan.objective) {
    problems.throw_if_any("the clips");
  }

  RetrieverParts parts() const {
    const auto visual = load_visual_tower(test::tiny_tower(plan.visual), {.precision = plan.precision});
    const auto text = load_text_tower(test::tiny_tower(plan.text), {.precision = plan.precision});
    unfreeze(*visual, plan.frozen_blocks);
    unfreeze(*text, plan.frozen_blocks);
    return {visual,
            text,
            frame_sampling<OnePerSecond<4>>(),
            PartFactory<TemporalEncoder>::of<FrameTransformer>(),
            plan.masked ? PartFactory<Similarity>::of<MultiGrained>()
                        : PartFactory<Similarity>::of<UnmaskedMultiGrained>(),
            /*max_words=*/16,
            /*projection_width=*/plan.visual == plan.text ? 0 : 16};
  }

  void after_update(const TrainState& state, double loss) override {
    losses.push_back(loss);
    if (state.step == killed_after) std::raise(SIGKILL);
  }

  TensorMap train(int epochs, const Path& checkpoint = {}) {
    std::vector<ParameterGroup> groups;
    for (const auto& [name, parameter] : trainable_state_of(model)) {
      const bool is_new = name.starts_with("head.") && name != "head.log_scale";
      groups.push_back({{{name, parameter}}, is_new ? 2e-3 : 5e-4, name.contains("bias") ? 0 : 0.2});
    }
    BertAdam optimizer(groups);
    fit(model, task, optimizer,
        {.epochs = epochs,
         .schedule = warmup_cosine(0.25),
         .selection = [](std::span<const EpochRecord> /*history*/, int /*best*/) { return true; },
         .checkpoint = checkpoint,
         .checkpoint_interval_s = 0},
        std::array<Callback*, 1>{this});
    return trainable_state_of(model);
  }

  /// Of the first batch, with its loss.
  TensorMap gradients() {
    model.train();
    task.begin_epoch(0, Random{1});
    const at::Tensor loss = task.loss(0, Random{2});
    loss.backward();
    TensorMap all{{"loss", loss.detach().view({1})}};
    for (const auto& [name, parameter] : trainable_state_of(model)) all[name] = parameter.grad().to_dense();
    return all;
  }
};

void check_close(const TensorMap& found, const TensorMap& expected, double tolerance) {
  REQUIRE(found.size() == expected.size());
  for (const auto& [name, tensor] : expected) {
    CAPTURE(name);
    CHECK(test::distance(found.at(name), tensor) <=
          tolerance * std::max(1.0, tensor.abs().max().item<double>()));
  }
}

TuningPlan plan_to_kill(Precision precision) {
  TuningPlan plan{.visual = "vit", .text = "bert", .precision = precision};
  plan.objective.batch_size = 4;
  plan.objective.memory.chunk_size = 3;
  return plan;
}

}  // namespace

TEST_CASE("Ten updates of the paper's recipe follow X-CLIP in PyTorch") {
  const test::TemporaryFolder folder;
  const TensorMap expected = read_tensors(test::fixture("fine_tuning.safetensors")).tensors;
  Tuning run(folder.path(),
             {.frozen_blocks = 0,
              .masked = false,
              .objective = {formula_batches, symmetric_contrastive_loss, 8, 0, /*repeats_are_negatives=*/true,
                            GENERATE(MemoryPlan{}, MemoryPlan{0, true, 3})}});
  TensorMap first;
  for (const auto& [name, parameter] : trainable_state_of(run.model)) {
    if (name.contains(".temporal.")) parameter.detach().copy_(expected.at("first/" + name));
    first[name] = parameter.detach().clone();
  }
  const TensorMap last = run.train(1);
  CHECK(test::distance(at::tensor(run.losses), expected.at("losses")) < 1e-4);
  CHECK(std::ssize(last) ==
        std::ranges::count_if(expected, [](const auto& item) { return item.first[0] == 'l'; }) - 1);
  for (const auto& [name, weight] : last) {
    CAPTURE(name);
    CHECK(test::distance(weight, expected.at("last/" + name)) < 1e-5);
    CHECK(test::distance(weight, first.at(name)) > 1e-3);
  }
}

TEST_CASE("Chunks of 3, 3 and 2 have the loss and gradients of the batch of 8, however they are kept") {
  const test::TemporaryFolder folder;
  TuningPlan plan =
      GENERATE(TuningPlan{.masked = false}, TuningPlan{.visual = "dinov2", .text = "distilbert"},
               TuningPlan{.frozen_blocks = 1, .masked = false});
  CAPTURE(plan.visual, plan.frozen_blocks);
  const auto gradients = [&](MemoryPlan memory) {
    plan.objective.memory = memory;
    return Tuning(folder.path(), plan).gradients();
  };
  const TensorMap chunked = gradients({.chunk_size = 3});
  check_close(chunked, gradients({.chunk_size = 8}), 1e-5);
  check_close(gradients({.activation_gib = 0, .chunk_size = 3}), chunked, 1e-6);
  check_close(gradients({.checkpoint_blocks = true, .chunk_size = 3}), chunked, 1e-6);
}

TEST_CASE("Only the chunks that do not fit the memory run twice") {
  const test::TemporaryFolder folder;
  const Tuning run(folder.path(), {});
  const auto recomputed_count = [&](double kib, bool checkpoint_blocks) {
    Chunks chunks({kib / (1 << 20), checkpoint_blocks, 1});
    run.split.frame_features(std::array<std::int64_t, 3>{0, 3, 6}, chunks);
    return chunks.recomputed_count();
  };
  // Each clip has 20 tokens, which keep 65 KiB, or 15 KiB with checkpoints.
  CHECK(recomputed_count(200, false) == 0);
  CHECK(recomputed_count(70, false) == 2);
  CHECK(recomputed_count(70, true) == 0);
  CHECK(recomputed_count(0, true) == 3);
}

TEST_CASE("Cached stems give the gradients of computed ones, and spare decoding") {
  const test::TemporaryFolder folder;
  TuningPlan plan = GENERATE(TuningPlan{.frozen_blocks = 1}, TuningPlan{.frozen_blocks = 2},
                             TuningPlan{.visual = "vit", .text = "bert", .frozen_blocks = 1});
  const TensorMap computed = Tuning(folder.path(), plan).gradients();
  const auto entries = [&] {
    return std::ranges::count_if(std::filesystem::recursive_directory_iterator(folder / "cache"),
                                 [](const auto& entry) { return entry.is_regular_file(); });
  };
  const auto pixels = entries();
  plan.stem_cache_gib = 12e3 / (1 << 30);  // two clips, and no shard of captions
  check_close(Tuning(folder.path(), plan).gradients(), computed, 1e-5);
  CHECK(entries() - pixels <= 2);
  plan.stem_cache_gib = 1;
  check_close(Tuning(folder.path(), plan).gradients(), computed, 1e-5);
  CHECK(entries() - pixels == 10);

  const std::int64_t decoded = videos_decoded();
  Tuning again(folder.path(), plan);
  again.train(1);
  CHECK(videos_decoded() == decoded);
  CHECK(entries() - pixels == 10);
}

TEST_CASE("Training in bf16 keeps fp32 weights, and its gradients point the same way") {
  const test::TemporaryFolder folder;
  const auto gradient = [&](Precision precision) {
    Tuning run(folder.path(), {.visual = "vit", .text = "bert", .precision = precision});
    std::vector<at::Tensor> all;
    for (const auto& [name, own] : run.gradients()) {
      if (name == "loss") continue;
      CHECK(own.scalar_type() == at::kFloat);
      all.push_back(own.flatten());
    }
    return unit_length(at::cat(all));
  };
  CHECK(gradient(Precision::fp32).dot(gradient(Precision::bf16)).item<double>() > 0.99);
}

TEST_CASE("The run that is killed", "[.]") {
  const char* folder = std::getenv("VTX_KILLED_RUN");
  REQUIRE(folder != nullptr);
  Tuning run(folder, plan_to_kill(Precision::bf16));
  run.killed_after = 6;
  run.train(3, Path(folder) / "checkpoint");
}

TEST_CASE("Fine-tuning that is killed in the middle of an epoch resumes to the same bits") {
  const test::TemporaryFolder folder;
  const test::ScopedVariable shared("VTX_KILLED_RUN", folder.path());
  std::string program = "/proc/self/exe", name = "The run that is killed";
  const std::array<char*, 3> arguments{program.data(), name.data(), nullptr};
  pid_t child = 0;
  int status = 0;
  REQUIRE(posix_spawn(&child, program.c_str(), nullptr, nullptr, arguments.data(), environ) == 0);
  REQUIRE(waitpid(child, &status, 0) == child);
  REQUIRE((WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));

  Tuning resumed(folder.path(), plan_to_kill(Precision::bf16)),
      whole(folder.path(), plan_to_kill(Precision::bf16));
  check_close(resumed.train(3, folder / "checkpoint"), whole.train(3), 0);
  CHECK(whole.losses.size() == 12);
  CHECK(resumed.losses == std::vector(whole.losses.begin() + 6, whole.losses.end()));
}

TEST_CASE("A non-finite gradient under a finite loss stops fine-tuning, and the best epoch survives") {
  const test::TemporaryFolder folder;
  static int updates = 0;
  updates = 0;
  TuningPlan plan;
  plan.objective.loss = [](const at::Tensor& logits, const at::Tensor& owners) {
    const at::Tensor loss = symmetric_contrastive_loss(logits, owners);
    return ++updates < 3 ? loss : loss + (0 * logits).sum().sqrt();
  };
  Tuning run(folder.path(), plan);
  CHECK_THROWS_WITH(run.train(2, folder / "checkpoint"),
                    ContainsSubstring("diverged at update 1 of epoch 2"));
  const TensorMap stored = read_tensors(folder / "checkpoint").tensors;
  for (const auto& [name, weight] : trainable_state_of(run.model))
    CHECK(at::equal(weight, stored.at("best/" + name)));
}

#endif
