// X-CLIP's score of every text against every clip, on random unit vectors and matrices that are not the
// identity. `./run compare xclip-score` runs it against peers/xclip_score.py.
#include <iostream>

#include <vtx/core/json.hpp>
#include <vtx/kernels/runtime.hpp>
#include <vtx/losses/multi_grained.hpp>

#include "timing.hpp"

using namespace vtx;

namespace {

constexpr std::int64_t width = 512, piece_texts = 1024;

Encoded random_vectors(std::int64_t count, std::int64_t length, bool gradients) {
  const Ragged parts = Ragged::of_equal(unit_length(at::randn({count, length, width})));
  const at::Tensor whole = unit_length(parts.means());
  return {whole.requires_grad_(gradients), parts.with(parts.rows.detach().requires_grad_(gradients))};
}

void time_scoring(Arguments arguments) {
  RuntimeOptions runtime{.device = "cpu"};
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
  const Encoded clips = random_vectors(clip_count, frames, gradients);
  const MultiGrained similarity({width, words, frames, {}});
  for (const at::Tensor& matrix : similarity.parameters())
    matrix.detach().add_(0.02 * at::randn_like(matrix));

  // As in score_samples, a piece of the texts is embedded and scored at a time, and all scores are kept.
  const at::Tensor all = at::empty({text_count, clip_count});
  double seconds = 0, error = 0;
  for (const at::Tensor& scores : all.split(piece_texts)) {
    const Encoded texts = random_vectors(scores.size(0), words, gradients);
    const auto score = [&] {
      const at::Tensor own =
          gradients ? similarity.forward(texts, clips, dtype) : similarity.scores(texts, clips, dtype);
      if (gradients) own.sum().backward();
      scores.copy_(own.detach());
    };
    if (text_count <= piece_texts) {
      seconds = median_seconds(score);
    } else {
      const Stopwatch watch;
      score();
      seconds += watch.seconds();
    }
    const at::NoGradGuard no_gradients;
    const std::int64_t checked = std::min<std::int64_t>(texts.size(), 16);
    const at::Tensor exact = similarity.forward(texts.slice(0, checked), clips, at::kFloat);
    const auto own_error = (scores.slice(0, 0, checked) - exact).abs().max().item<double>();
    if (!(own_error < 1e-2)) throw Error("the scores are {} from those in fp32", own_error);
    error = std::max(error, own_error);
  }
  std::cout << format_json({{"pairs_per_s", static_cast<double>(all.numel()) / seconds},
                            {"seconds", seconds},
                            {"largest_error", error},
                            {"peak_gib", peak_gib()}})
            << '\n';
}

}  // namespace

int main(int argc, char** argv) { return run_main(argc, argv, time_scoring); }
