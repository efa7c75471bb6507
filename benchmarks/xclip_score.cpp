// X-CLIP's score of every text against every clip, on random unit vectors and matrices that are not the
// identity. `./run compare xclip-score` runs it against peers/xclip_score.py.
#include <iostream>

#include <vtx/core/json.hpp>
#include <vtx/kernels/runtime.hpp>
#include <vtx/losses/multi_grained.hpp>

#include "timing.hpp"

using namespace vtx;

namespace {

constexpr std::int64_t width = 512;

Encoded random_vectors(std::int64_t count, std::int64_t length) {
  const Ragged parts = Ragged::of_equal(unit_length(at::randn({count, length, width})));
  return {unit_length(parts.means()), parts};
}

void time_scoring(Arguments arguments) {
  RuntimeOptions runtime;
  int text_count = 1024, clip_count = 670, words = 32, frames = 12;
  bool gradients = false;
  CommandLine line("xclip_score", "Times the multi-grained score.");
  runtime.add_to(line);
  line.option("texts", text_count, "Texts to score")
      .option("clips", clip_count, "Clips to score")
      .option("words", words, "Tokens in each text")
      .option("frames", frames, "Frames in each clip")
      .flag("gradients", gradients, "Time a training batch, forward and backward")
      .parse(arguments);
  if (std::min({text_count, clip_count, words, frames}) < 1) throw UsageError("sizes must be at least 1");

  const auto dtype = dtype_of(runtime.start().precision);
  at::manual_seed(0);
  const Encoded texts = random_vectors(text_count, words), clips = random_vectors(clip_count, frames);
  const MultiGrained similarity({width, words, frames, {}});
  for (const at::Tensor& matrix : similarity.parameters())
    matrix.detach().add_(0.02 * at::randn_like(matrix));
  for (const at::Tensor& leaf : {texts.whole, texts.parts.rows, clips.whole, clips.parts.rows})
    leaf.requires_grad_(gradients);

  at::Tensor scores;
  const double seconds = median_seconds([&] {
    scores = gradients ? similarity.forward(texts, clips, dtype) : similarity.scores(texts, clips, dtype);
    if (gradients) scores.sum().backward();
  });
  const at::NoGradGuard no_gradients;
  const int checked = std::min(text_count, 16);
  const at::Tensor exact = similarity.forward(texts.slice(0, checked), clips, at::kFloat);
  const auto error = (scores.slice(0, 0, checked) - exact).abs().max().item<double>();
  if (!(error < 1e-2)) throw Error("the scores are {} from those in fp32", error);
  std::cout << format_json({{"pairs_per_s", static_cast<double>(scores.numel()) / seconds},
                            {"seconds", seconds},
                            {"largest_error", error}})
            << '\n';
}

}  // namespace

int main(int argc, char** argv) { return run_main(argc, argv, time_scoring); }
