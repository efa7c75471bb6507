// VNS-GRU's teacher phase at MSVD's sizes, through the trainer, on random tokens and features. Batches are
// shuffled as in training. `./run compare vns-gru` runs it against peers/vns_gru.py.
#include <array>
#include <iostream>
#include <vector>

#include <vtx/kernels/runtime.hpp>
#include <vtx/models/vns_gru_network.hpp>
#include <vtx/train/caption_task.hpp>

#include "training_timer.hpp"

using namespace vtx;

namespace {

constexpr std::int64_t vocabulary_size = 12'596;
constexpr VnsGruShape shape{.visual = 1536, .semantic = 1300};

CaptionedClips random_clips(const std::vector<std::int64_t>& lengths) {
  const auto stream = [&](std::int64_t width) {
    return Ragged::of_equal(at::rand({std::ssize(lengths), 1, width}));
  };
  std::vector<at::Tensor> captions;
  captions.reserve(lengths.size());
  for (const std::int64_t length : lengths)
    captions.push_back(at::randint(vocabulary_size, {length}, at::kLong));
  return {{{stream(shape.visual), stream(shape.semantic)}},
          Ragged::of(captions),
          std::vector<std::int64_t>(lengths.size(), 1)};
}

void time_training(Arguments arguments) {
  RuntimeOptions runtime;
  int epochs = 3;
  bool only_lengths = false;
  CommandLine line("vns_gru", "Times the training of VNS-GRU.");
  runtime.add_to(line);
  line.option("epochs", epochs, "Passes over the captions, of which the first is not timed")
      .flag("lengths", only_lengths, "Only print the captions' lengths, for the peer")
      .parse(arguments);
  const auto lengths = caption_lengths();
  if (only_lengths) {
    for (const std::int64_t length : lengths) std::cout << length << '\n';
    return;
  }

  const Runtime chosen = runtime.start();
  VnsGruNetwork network(shape, at::randn({vocabulary_size, 300}) * 0.3, dtype_of(chosen.precision),
                        Random{0});
  network.to(chosen.device);
  const CaptionedClips clips = random_clips(lengths);
  auto objective = CaptionObjective::of<CrossEntropy<AllCaptions>>();
  objective.batch_size = 128;
  objective.dropout = 0.5;
  CaptionTask task(network, clips, objective, [] { return JsonObject(); });
  AdamW optimizer({{trainable_state_of(network), 3e-4}});
  if (chosen.precision == Precision::fp16) optimizer.scale_loss();
  EpochTimer timer;
  fit(network, task, optimizer,
      {.epochs = epochs,
       .max_gradient_norm = 40,
       .schedule = exponential_decay(0.861, 1000),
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
