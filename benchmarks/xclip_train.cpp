// Fine-tunes X-CLIP at full size through the trainer, with seeded weights and generated clips and captions.
// `./run compare xclip-train` runs it against peers/xclip_train.py.
#include <algorithm>
#include <array>
#include <iostream>
#include <limits>
#include <string>
#include <vector>

#include <boost/scope/scope_exit.hpp>
#include <unistd.h>

#include <vtx/core/progress.hpp>
#include <vtx/encoders/load.hpp>
#include <vtx/encoders/mean_pool.hpp>
#include <vtx/losses/contrastive.hpp>
#include <vtx/losses/multi_grained.hpp>
#include <vtx/media/video_writer.hpp>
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

std::vector<Sample> generated_samples(const Path& folder, const Workload& work) {
  Random random{0};
  std::vector<Sample> samples(work.clips);
  for (int clip = 0; Sample& sample : samples) {
    sample.clip.path = folder / std::format("{}.mp4", clip++);
    write_video(sample.clip.path, frames,
                [&](int /*frame*/) {
                  Image noise = Image::black(32, 32);
                  for (auto& value : noise.pixels) value = static_cast<std::uint8_t>(random.next());
                  return noise;
                },
                {.frame_rate = 1});
    sample.captions.resize(work.updates * work.captions_at_once());
    for (std::string& caption : sample.captions) {
      for (int word = 0; word < max_tokens - 2; ++word)
        caption += std::format("w{} ", random.below(word_count));
    }
  }
  return samples;
}

/// The time of the fastest update, as the peer takes it.
struct UpdateTimer : Callback {
  Stopwatch watch;
  double best_s = std::numeric_limits<double>::infinity();

  void before_epoch(const TrainState& /*state*/, std::int64_t /*batches*/) override { watch = {}; }
  void after_update(const TrainState& /*state*/, double /*loss*/) override {
    best_s = std::min(best_s, watch.seconds());
    watch = {};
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

  const std::vector<Sample> samples = generated_samples(folder, work);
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
  UpdateTimer timer;
  fit(model, task, optimizer, {.epochs = 1, .schedule = warmup_cosine(0), .selection = select_by("t2v_r1")},
      std::array<Callback*, 1>{&timer});
  return timer.best_s;
}

void time_fine_tuning(Arguments arguments) {
  RuntimeOptions runtime;
  Workload work;
  CommandLine line("xclip_train", "Times the fine-tuning of X-CLIP.");
  runtime.add_to(line);
  line.option("patch", work.patch, "The side of the visual tower's patches")
      .option("clips", work.clips, "In a batch")
      .option("updates", work.updates, "Of which the fastest counts")
      .option("frozen-blocks", work.frozen_blocks, "In each tower; -1 also trains the embeddings")
      .option("activation-gib", work.memory.activation_gib, "For activations that wait for the backward pass")
      .option("chunk-size", work.memory.chunk_size, "Clips or captions at once; 0 chooses")
      .flag("checkpoint-blocks", work.memory.checkpoint_blocks, "Keep only each block's input")
      .flag("grouped", work.grouped, "Sixteen captions for each clip, not one")
      .parse(arguments);
  if (work.updates < 1 || work.clips < 2) throw UsageError("it takes at least one update of two clips");

  const Path folder = std::filesystem::temp_directory_path() / std::format("vtx-xclip-train-{}", getpid());
  const boost::scope::scope_exit remove([&] { std::filesystem::remove_all(folder); });
  const double seconds = seconds_per_update(work, runtime.start(), folder);
  std::cout << format_json({{"pairs_per_s", work.clips * work.captions_at_once() / seconds},
                            {"update_s", seconds},
                            {"peak_gib", peak_gib()}})
            << '\n';
}

}  // namespace

int main(int argc, char** argv) { return run_main(argc, argv, time_fine_tuning); }
