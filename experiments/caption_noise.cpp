// Plain against robust training, when a share of the training captions are those of other clips.
//
//   ./run caption_noise --data DIR --language id
#include <vtx/retrieval.hpp>

using namespace vtx;

template <bool Robust>
struct LinearHead {
  using Model = DualEncoder<Towers<ViTB16, MultilingualClipText>, MeanPool>;
  using Loss = Contrastive<Cosine>;
  using Frames = OnePerSecond<12>;
  using Metrics = StandardRetrievalMetrics;
  static constexpr RetrievalOptions options{.epochs = 5,
                                            .learning_rate = 1e-3,
                                            .dropout = 0.5,
                                            .projection_width = 256,
                                            .robust = Robust,
                                            .max_words = FusedText::max_tokens};
};

template <bool Robust>
static Row corrupted(int percent) {
  const auto name = std::format("{}, {}% wrong", Robust ? "Robust" : "Plain", percent);
  return with_corrupted_captions(row<LinearHead<Robust>>(name), percent / 100.0);
}

int main(int argc, char** argv) {
  return run_table(argc, argv,
                   {.title = "Noisy captions",
                    .seeds = 3,
                    .columns = {"t2v_r1", "t2v_r5", "t2v_r10", "t2v_median_rank", "v2t_r1"}},
                   corrupted<false>(0), corrupted<false>(20), corrupted<false>(40), corrupted<true>(0),
                   corrupted<true>(20), corrupted<true>(40));
}
