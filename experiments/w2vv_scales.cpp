// Word2VisualVec (TRECVID 2017): one sentence scale against all three, on two video features, and then
// W2VV++.
//
//   ./run w2vv_scales --data DIR --language id
#include <vtx/word2visualvec.hpp>

using namespace vtx;

template <class Visual, SentenceScales Scales>
struct W2vv : W2vvDefaults {
  using Model = Word2VisualVec<Visual, Scales>;
};

struct PlusPlus : W2vvDefaults {
  using Model = W2vvPlusPlus<ViTB16>;
  using Loss = HardestNegative<>;
};

int main(int argc, char** argv) {
  return run_table(argc, argv, w2vv_table("Sentence scales"),
                   row<W2vv<DinoV2Small, {.bag = true}>>("DINOv2, bag of words"),
                   row<W2vv<DinoV2Small, {.mean = true}>>("DINOv2, word vectors"),
                   row<W2vv<DinoV2Small, {.gru = true}>>("DINOv2, GRU"),
                   row<W2vv<DinoV2Small, multi_scale>>("DINOv2, multi-scale"),
                   row<W2vv<ViTB16, {.bag = true}>>("ViT, bag of words"),
                   row<W2vv<ViTB16, {.mean = true}>>("ViT, word vectors"),
                   row<W2vv<ViTB16, {.gru = true}>>("ViT, GRU"), row<PlusPlus>("ViT, W2VV++"),
                   row<W2vv<ViTB16, multi_scale>>("ViT, multi-scale"));
}
