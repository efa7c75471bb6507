// The four captioning runs of the Word2VisualVec system (TRECVID 2017): an LSTM, and three uses of tags.
//
//   ./run w2vv_captioning --data DIR --language id
//
// The concept tagger stands in for the paper's FCVID model, and the tower's ImageNet classes for its Places
// model. `--set classifier=NAME` adds a scene classifier of your own. The first three rows share one network.
#include <vtx/word2visualvec.hpp>

using namespace vtx;

template <TagUse Tags>
struct Run {
  using Model = ShowAndTell<ViTB16>;
  using Loss = CrossEntropy<>;
  using Frames = OnePerSecond<12>;
  using Metrics = CaptionMetricSet<Bleu<4>, RougeL, CiderD>;
  static constexpr TagUse tags = Tags;
};

constexpr TagSources of_video{.concepts = true, .neighbours = true};
constexpr TagSources with_scenes{.classifier = true, .concepts = true, .neighbours = true};

int main(int argc, char** argv) {
  return run_table(argc, argv, "LSTM captioning with tags", row<Run<{}>>("Baseline"),
                   row<Run<{of_video}>>("+ re-ranking"), row<Run<{with_scenes}>>("+ scene tags"),
                   row<Run<{.sources = with_scenes, .embeds = true}>>("+ early embedding"));
}
