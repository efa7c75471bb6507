// VSLAN's cross-entropy training, through the trainer, on random tokens and features.
// Every caption has a clip of its own. `./run compare vslan` runs it against peers/vslan.py.
#include <array>
#include <iostream>
#include <vector>

#include <vtx/kernels/runtime.hpp>
#include <vtx/models/vslan_network.hpp>
#include <vtx/train/caption_task.hpp>

#include "training_timer.hpp"

using namespace vtx;

namespace {

CaptionedClips random_clips(const VslanShape& shape, const std::vector<std::int64_t>& lengths) {
  constexpr std::int64_t items = 12;
  CaptionedClips clips{.captions_per_clip = std::vector<std::int64_t>(lengths.size(), 1)};
  for (const std::int64_t width : shape.streams)
    clips.clips.streams.push_back(Ragged::of_equal(at::randn({std::ssize(lengths), items, width})));
  for (const std::int64_t length : lengths)
    clips.captions.offsets.push_back(clips.captions.offsets.back() + length);
  clips.captions.rows = at::randint(shape.words, {clips.captions.offsets.back()}, at::kLong);
  clips.tags = clips.captions.rows.remainder(shape.syntax.tags);
  return clips;
}

void time_training(Arguments arguments) {
  RuntimeOptions runtime;
  bool small = false, only_lengths = false;
  CommandLine line("vslan_train", "Times the training of VSLAN.");
  runtime.add_to(line);
  line.flag("small", small, "With the widths of experiments/vslan-small.conf, not the defaults");
  line.flag("lengths", only_lengths, "Only print the captions' lengths, for the peer").parse(arguments);
  const std::vector<std::int64_t> all = caption_lengths();
  std::vector<std::int64_t> lengths(small ? 2 * all.size() : all.size() / 2);
  for (std::size_t i = 0; i < lengths.size(); ++i) lengths[i] = all[i * all.size() / lengths.size()];
  if (only_lengths) {
    for (const std::int64_t length : lengths) std::cout << length << '\n';
    return;
  }

  const Runtime chosen = runtime.start();
  const VslanShape shape =
      small ? VslanShape{{768, 768, 384, 1000}, 1502, 128, 4, {18, 64, 32, 4}}
            : VslanShape{.streams = {2048, 4096, 4096, 2048}, .words = 9659, .syntax = {.tags = 18}};
  VslanNetwork network(shape, dtype_of(chosen.precision), Random{0});
  network.to(chosen.device);
  const CaptionedClips clips = random_clips(shape, lengths);
  auto objective = CaptionObjective::of<TokenCrossEntropy>();
  objective.batch_size = 64;
  objective.dropout = 0.5;
  CaptionTask task(network, clips, objective, [] { return JsonObject(); });
  AdamW optimizer({{trainable_state_of(network), 1e-4}});
  if (chosen.precision == Precision::fp16) optimizer.scale_loss();
  EpochTimer timer;
  fit(network, task, optimizer,
      {.epochs = 2,
       .max_gradient_norm = 10,
       .schedule = exponential_decay(1, 1),
       .selection = select_comprehensively({})},
      std::array<Callback*, 1>{&timer});

  std::int64_t parameters = 0;
  for (const at::Tensor& parameter : network.parameters()) parameters += parameter.numel();
  std::cout << format_json({{"captions_per_s", static_cast<double>(lengths.size()) / timer.best_s},
                            {"parameters", parameters}})
            << '\n';
}

}  // namespace

int main(int argc, char** argv) { return run_main(argc, argv, time_training); }
