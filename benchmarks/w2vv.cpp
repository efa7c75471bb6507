// Word2VisualVec's training at the sizes of TRECVID 2017, through the trainer, on random words and features.
// `./run compare w2vv` runs it against peers/w2vv.py.
#include <iostream>
#include <vector>

#include <vtx/kernels/runtime.hpp>
#include <vtx/losses/embedding_losses.hpp>
#include <vtx/nn/rms_prop.hpp>
#include <vtx/text/vocabulary.hpp>
#include <vtx/train/w2vv_task.hpp>

using namespace vtx;

namespace {

constexpr std::int64_t words = 9574, batch_size = 100, batches = 24, untimed = 4;
constexpr W2vvShape shape{
    .sentence = {multi_scale, words, words, /*word_width=*/500, /*gru_width=*/1024, /*width=*/2048},
    .clip_width = 3072,
    .rectified = true};

/// Captions of 4 to 16 words, which follow Zipf's law, as the peer's do.
W2vvPairs random_pairs() {
  constexpr std::int64_t count = batch_size * batches;
  std::vector<at::Tensor> captions;
  captions.reserve(count);
  for (std::int64_t i = 0; i < count; ++i)
    captions.push_back(at::pow(words, at::rand({4 + i % 13})).to(at::kLong) - 1 + Vocabulary::first_word);
  return {at::rand({count, shape.clip_width}), Ragged::of(captions), std::vector<std::int64_t>(count, 1)};
}

void time_training(Arguments arguments) {
  RuntimeOptions runtime;
  CommandLine line("w2vv", "Times the training of Word2VisualVec.");
  runtime.add_to(line);
  line.parse(arguments);
  const Runtime chosen = runtime.start();

  W2vvNetwork network(shape, at::randn({Vocabulary::first_word + words, shape.sentence.word_width}) * 0.2,
                      dtype_of(chosen.precision), Random{0});
  network.to(chosen.device);
  W2vvTask task(network, random_pairs(), {SquaredError::loss, batch_size, 0.2}, [] { return JsonObject(); });
  RmsProp optimizer({{trainable_state_of(network), 1e-4}});
  if (chosen.precision == Precision::fp16) optimizer.scale_loss();
  const TrainState state = fit(network, task, optimizer,
                               {.epochs = 1, .max_gradient_norm = 5, .schedule = exponential_decay(1, 1)});

  const double seconds = state.updates.back().time_s - state.updates[untimed - 1].time_s;
  std::int64_t parameters = 0;
  for (const at::Tensor& parameter : network.parameters()) parameters += parameter.numel();
  std::cout << format_json({{"captions_per_s", (batches - untimed) * batch_size / seconds},
                            {"parameters", parameters}})
            << '\n';
}

}  // namespace

int main(int argc, char** argv) { return run_main(argc, argv, time_training); }
