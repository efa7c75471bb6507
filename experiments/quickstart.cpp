// From raw videos to a captioner and two retrieval models on small frozen towers.
//
//   ./run quickstart                           on a generated set of moving shapes
//   ./run quickstart --data DIR --language id  on your own videos and captions
#include <vtx/captioning.hpp>
#include <vtx/retrieval.hpp>

using namespace vtx;

struct Captions {
  using Model = VnsGru<DinoV2Small, Keywords::target, MultilingualClipText>;
  using Loss = CrossEntropy<Fixed<4>>;
  using Frames = OnePerSecond<12>;
  using Metrics = CaptionMetricSet<Bleu<4>, RougeL, CiderD>;
  static constexpr VnsGruOptions options{.epochs = 20, .teacher_share = 0.5, .min_count = 2};
};

struct XClip {
  using Model = DualEncoder<Towers<DinoV2Small, MultilingualClipText>, MeanPool>;
  using Loss = Contrastive<MultiGrained>;  // its similarity also scores at test time
  using Frames = OnePerSecond<12>;
  using Batches = GroupedByClip<2>;
  using Metrics = MetricSet<RecallAt<1, 5, 10>, MedianRank, MeanRank>;
  static constexpr RetrievalOptions options{
      .epochs = 6, .batch_size = 64, .learning_rate = 1e-3, .dropout = 0.5, .projection_width = 256};
};

struct ClosedForm {
  using Model = Aligned<DinoV2Small, MultilingualClipText>;
  using Frames = XClip::Frames;
  using Metrics = XClip::Metrics;
};

int main(int argc, char** argv) {
  return run_table(argc, argv, {.title = "Quickstart", .default_data = write_toy_dataset, .examples = 3},
                   row<Captions>("VNS-GRU"), row<XClip>("X-CLIP"), row<ClosedForm>("Aligned"));
}
