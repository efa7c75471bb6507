// Fine-tunes X-CLIP at full size through the trainer, with seeded weights and generated clips and captions.
// `./run compare xclip-train` runs it against peers/xclip_train.py.
#include <algorithm>
#include <array>
#include <iostream>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include <boost/scope/scope_exit.hpp>
#include <unistd.h>

#include <vtx/core/progress.hpp>
#include <vtx/encoders/load.hpp>
#include <vtx/encoders/mean_pool.hpp>
#include <vtx/losses/contrastive.hpp>
#include <vtx/losses/multi_grained.hpp>
#include <vtx/media/stored_frames.hpp>
#include <vtx/samplers/grouped_by_clip.hpp>
#include <vtx/samplers/one_per_second.hpp>
#include <vtx/train/freeze.hpp>
#include <vtx/train/retrieval_task.hpp>

#include "timing.hpp"

using namespace vtx;

namespace {

constexpr int frames = 12, max_tokens = 32, group_size = 16;
constexpr int word_count = 49'403;  // with five special tokens, as many as CLIP has

struct Workload {
  int patch = 32, clips = 16, updates = 2, frozen_blocks = -1;
  bool grouped = false;
  MemoryPlan memory;

  int captions_at_once() const { return grouped ? group_size : 1; }
};

/// With a vocabulary of the words w0, w1, …
TowerSource seeded_clip(const Path& folder, int patch) {
  std::string words = "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\n";
  for (int word = 0; word < word_count; ++word) words += std::format("w{}\n", word);
  write_atomically(folder / "vocab.txt", words);
  write_json(folder / "config.json",
             JsonObject{{"model_type", "clip"}, {"vision_config", JsonObject{{"patch_size", patch}}}});
  return TowerSource::untrained(Repository(folder), Random{0}, Repository(folder));
}

std::vector<Sample> generated_samples(const Path& folder, const Workload& work, const Resize& resize) {
  Random random{0};
  std::vector<Sample> samples(work.clips);
  for (int clip = 0; Sample& sample : samples) {
    sample.clip.path = folder / std::format("{}.frames", clip++);
    Frames noise{resize.size, std::vector<double>(frames),
                 std::vector<std::uint8_t>(3UZ * frames * resize.size * resize.size)};
    std::ranges::generate(noise.pixels, [&] { return random.next(); });
    write_stored_frames(sample.clip.path,
                        {noise, describe_framing(frame_sampling<OnePerSecond<frames>>().name, resize)});
    sample.captions.resize(work.updates * work.captions_at_once());
    for (std::string& caption : sample.captions) {
      for (int word = 0; word < max_tokens - 2; ++word)
        caption += std::format("w{} ", random.below(word_count));
    }
  }
  return samples;
}

struct UpdateTimer : Callback {
  Stopwatch watch;
  std::vector<double> seconds;

  void before_epoch(const TrainState& /*state*/, std::int64_t /*batches*/) override { watch = {}; }
  void after_update(const TrainState& /*state*/, double /*loss*/) override {
    seconds.push_back(watch.seconds());
    watch = {};
  }
  /// A GPU's updates overlap, so a single one can seem too short, and the last always does.
  double steady_s() const {
    return std::reduce(seconds.begin() + 3, seconds.end() - 1) / static_cast<double>(seconds.size() - 4);
  }
};

double seconds_per_update(const Workload& work, Runtime runtime, const Path& folder) {
  const TowerSource clip = seeded_clip(folder / "clip", work.patch);
  const auto visual = load_visual_tower(clip, runtime);
  const auto text = load_text_tower(clip, runtime);
  unfreeze(*visual, work.frozen_blocks);
  unfreeze(*text, work.frozen_blocks);
  Retriever model(
      {visual, text, frame_sampling<OnePerSecond<frames>>(), PartFactory<TemporalEncoder>::of<MeanPool>(),
       PartFactory<Similarity>::of<UnmaskedMultiGrained>(), max_tokens},
      Random{0});

  const std::vector<Sample> samples = generated_samples(folder, work, visual->preprocessing.resize);
  const TensorCache cache(folder / "cache");
  Problems problems;
  const RetrievalSplit train(model, samples, cache, problems),
      validation(model, std::span(samples).first(1), cache, problems);
  problems.throw_if_any("the generated clips");
  RetrievalTask task(model, train, validation,
                     {.epoch = work.grouped ? GroupedByClip<group_size>::epoch : GroupedByClip<1>::epoch,
                      .loss = Contrastive<UnmaskedMultiGrained>::loss,
                      .batch_size = work.clips,
                      .memory = work.memory});
  BertAdam optimizer({{trainable_state_of(model), 1e-6, 0.2}});
  if (runtime.precision == Precision::fp16) optimizer.scale_loss();
  UpdateTimer timer;
  fit(model, task, optimizer, {.epochs = 1, .schedule = warmup_cosine(0), .selection = select_by("t2v_r1")},
      std::array<Callback*, 1>{&timer});
  return runtime.device.is_cpu() ? std::ranges::min(timer.seconds) : timer.steady_s();
}

void time_fine_tuning(Arguments arguments) {
  RuntimeOptions runtime;
  Workload work;
  std::optional<double> activation_gib;
  CommandLine line("xclip_train", "Times the fine-tuning of X-CLIP.");
  runtime.add_to(line);
  line.option("patch", work.patch, "The side of the visual tower's patches")
      .option("clips", work.clips, "In a batch")
      .option("updates", work.updates, "Of which the fastest counts, or on a GPU the mean after a warm-up")
      .option("frozen-blocks", work.frozen_blocks, "In each tower; -1 also trains the embeddings")
      .option("activation-gib", activation_gib, "For activations that wait for the backward pass")
      .option("chunk-size", work.memory.chunk_size, "Clips or captions at once; 0 chooses")
      .flag("checkpoint-blocks", work.memory.checkpoint_blocks, "Keep only each block's input")
      .flag("grouped", work.grouped, "Sixteen captions for each clip, not one")
      .parse(arguments);
  if (work.updates < 1 || work.clips < 2) throw UsageError("it takes at least one update of two clips");

  const Runtime chosen = runtime.start();
  if (!chosen.device.is_cpu() && work.updates < 5)
    throw UsageError("a GPU takes at least five updates to time");
  work.memory.activation_gib = activation_gib.value_or(default_activation_gib(chosen.device));

  const Path folder = std::filesystem::temp_directory_path() / std::format("vtx-xclip-train-{}", getpid());
  const boost::scope::scope_exit remove([&] { std::filesystem::remove_all(folder); });
  const double seconds = seconds_per_update(work, chosen, folder);
  std::cout << format_json({{"pairs_per_s", work.clips * work.captions_at_once() / seconds},
                            {"update_s", seconds},
                            {"peak_gib", peak_gib()}})
            << '\n';
}

}  // namespace

int main(int argc, char** argv) { return run_main(argc, argv, time_fine_tuning); }
