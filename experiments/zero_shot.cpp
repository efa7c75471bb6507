// CLIP on video with no training: the cosine of a caption and the mean of a clip's frames.
//
//   ./run zero_shot --data DIR --language en
//   ./run zero_shot --data DIR --language id --text sentence-transformers/clip-ViT-B-32-multilingual-v1
//
// The towers must share a space. QB-Norm's bank is the training captions.
#include <vtx/retrieval.hpp>

using namespace vtx;

template <class Rescore>
struct ZeroShot {
  using Model = DualEncoder<clip::ViTB32, MeanPool>;
  using Loss = Contrastive<Cosine>;
  using Frames = OnePerSecond<12>;
  using Metrics = StandardRetrievalMetrics;
  using Rescoring = Rescore;
  static constexpr bool zero_shot = true;
};

int main(int argc, char** argv) {
  return run_table(argc, argv, "Zero-shot retrieval", row<ZeroShot<DualSoftmax>>("Dual softmax"),
                   row<ZeroShot<QbNorm<>>>("QB-Norm"), row<ZeroShot<NoRescoring>>("Cosine"));
}
