// CLIP4Clip's four heads (Luo et al. 2021), and X-CLIP (Ma et al. 2022) with and without each finer term.
//
//   ./run retrieval_heads --data DIR --language id --rows mean,x-clip
#include <vtx/retrieval.hpp>

using namespace vtx;

template <class Temporal, class Score>
struct Head : MsvdIdRecipe {
  using Model = DualEncoder<clip::ViTB32, Temporal>;
  using Loss = Contrastive<Score>;
};

// It runs a transformer on every pair of a batch.
struct Tight : Head<MeanPool, TightTransformer> {
  static constexpr RetrievalOptions projected_options = [] {
    RetrievalOptions changed = MsvdIdRecipe::projected_options;
    changed.batch_size = 16;
    changed.learning_rate = 1e-4;
    return changed;
  }();
};

template <MultiGrainedOptions Terms>
using XClip = Head<MeanPool, MultiGrainedWith<Terms>>;

int main(int argc, char** argv) {
  return run_table(argc, argv, "Retrieval heads", row<Head<MeanPool, Cosine>>("Mean"),
                   row<Head<FrameLstm, Cosine>>("LSTM"), row<Head<FrameTransformer, Cosine>>("Transformer"),
                   row<Tight>("Tight transformer"), row<XClip<{.word_clip = false}>>("No word-clip"),
                   row<XClip<{.sentence_frame = false}>>("No sentence-frame"),
                   row<XClip<{.word_frame = false}>>("No word-frame"), row<XClip<{}>>("X-CLIP"));
}
