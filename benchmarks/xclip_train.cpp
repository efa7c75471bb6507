// Fine-tunes X-CLIP at full size through the trainer, with seeded weights and generated clips and captions.
// `./run compare xclip-train` runs it against peers/xclip_train.py.
#include <algorithm>
#include <array>
#include <iostream>
#include <limits>
#include <string>
#include <vector>

#include <boost/scope/scope_exit.hpp>
#include <sys/resource.h>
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

using namespace vtx;

namespace {

constexpr int frames = 12, max_tokens = 32;

struct Workload {
  int patch = 32, clips = 16, updates = 2, frozen_blocks = -1;
  bool grouped = false, text_only = false;
  MemoryPlan memory;

  int captions_at_once() const { return grouped || text_only ? 8 : 1; }
  int vocabulary_size() const { return text_only ? 119'547 : 49'408; }
};

/// The architecture that `config` names, in its usual size, with a vocabulary of the words w0, w1, …
TowerSource seeded_tower(const Path& folder, const JsonObject& config, int vocabulary_size) {
  std::string words = "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\n";
  for (int word = 0; word < vocabulary_size - 5; ++word) words += std::format("w{}\n", word);
  write_atomically(folder / "vocab.txt", words);
  write_atomically(folder / "config.json", format_json(config));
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
      for (auto words = work.text_only ? 5 + random.next() % 15 : max_tokens - 2; words > 0; --words)
        caption += std::format("w{} ", random.next() % (work.vocabulary_size() - 5));
    }
  }
  return samples;
}

/// The time of the fastest update after the first, as the peer takes it.
struct UpdateTimer : Callback {
  Stopwatch watch;
  double best_s = std::numeric_limits<double>::infinity();

  void after_update(const TrainState& state, double /*loss*/) override {
    if (state.step > 1) best_s = std::min(best_s, watch.seconds());
    watch = {};
  }
};

double seconds_per_update(const Workload& work, Runtime runtime, const Path& folder) {
  JsonObject vision{{"patch_size", work.patch}};
  if (work.text_only) vision["num_hidden_layers"] = 1;  // frozen, and run before the timing
  const TowerSource clip = seeded_tower(folder / "clip", {{"model_type", "clip"}, {"vision_config", vision}},
                                        work.vocabulary_size());
  const auto visual = load_visual_tower(clip, runtime);
  const auto text = load_text_tower(
      work.text_only ? seeded_tower(folder / "bert", {{"model_type", "distilbert"}}, work.vocabulary_size())
                     : clip,
      runtime);
  if (!work.text_only) unfreeze(*visual, work.frozen_blocks);
  unfreeze(*text, work.frozen_blocks);
  const auto similarity = work.text_only ? PartFactory<Similarity>::of<MultiGrained>()
                                         : PartFactory<Similarity>::of<UnmaskedMultiGrained>();
  Retriever model(
      {visual, text, frame_sampling<OnePerSecond<frames>>(), PartFactory<TemporalEncoder>::of<MeanPool>(),
       similarity, max_tokens, work.text_only ? 512 : 0},
      Random{0});

  const std::vector<Sample> samples = generated_samples(folder, work);
  const TensorCache cache(folder / "cache");
  Problems problems;
  const RetrievalSplit train(model, samples, cache, problems),
      validation(model, std::span(samples).first(1), cache, problems);
  problems.throw_if_any("the generated clips");
  RetrievalTask task(
      model, train, validation,
      {.epoch = work.captions_at_once() == 1 ? GroupedByClip<1>::epoch : GroupedByClip<8>::epoch,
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
      .option("updates", work.updates, "Of which the first is not timed")
      .option("frozen-blocks", work.frozen_blocks, "In each tower; -1 also trains the embeddings")
      .option("activation-gib", work.memory.activation_gib, "For activations that wait for the backward pass")
      .option("chunk-size", work.memory.chunk_size, "Clips or captions at once; 0 chooses")
      .flag("checkpoint-blocks", work.memory.checkpoint_blocks, "Keep only each block's input")
      .flag("grouped", work.grouped, "Eight captions for each clip, not one")
      .flag("text-only", work.text_only,
            "Train only a multilingual DistilBERT, on captions of 7 to 21 tokens")
      .parse(arguments);
  if (work.updates < 2 || work.clips < 2) throw UsageError("--updates and --clips must be at least 2");

  const Path folder = std::filesystem::temp_directory_path() / std::format("vtx-xclip-train-{}", getpid());
  const boost::scope::scope_exit remove([&] { std::filesystem::remove_all(folder); });
  const double seconds = seconds_per_update(work, runtime.start(), folder);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::cout << format_json({{"pairs_per_s", work.clips * work.captions_at_once() / seconds},
                            {"update_s", seconds},
                            {"peak_gib", static_cast<double>(usage.ru_maxrss) / (1 << 20)}})
            << '\n';
}

}  // namespace

int main(int argc, char** argv) { return run_main(argc, argv, time_fine_tuning); }
