// A policy of your own, trained and then searched. `vtx` cannot load a model with a part that it does not
// know, so this one file brings the commands to the part.
//
//   ./run own_policy train [--data DIR]
//   ./run own_policy index FOLDER --model runs/own_policy/motion/model
//   ./run own_policy search "a red circle moves left"
#include <vtx/experiment/evaluate_command.hpp>
#include <vtx/retrieval.hpp>
#include <vtx/search/commands.hpp>

using namespace vtx;

/// Adds to each frame a learned function of how it differs from its clip's first.
class Motion : public TemporalEncoder {
 public:
  static constexpr std::string_view kind = "motion";
  explicit Motion(const HeadShape& shape)
      : mixing_(register_parameter("mixing", at::zeros({shape.width, shape.width}))) {}

  Ragged forward(const Ragged& frames, at::ScalarType /*dtype*/) const override {
    const at::Tensor change = frames.rows - frames.first_rows().index_select(0, frames.owners());
    return frames.with(frames.rows + change.mm(mixing_));
  }

 private:
  at::Tensor mixing_;
};

struct Recipe {
  using Model = DualEncoder<Towers<DinoV2Small, MultilingualClipText>, Motion>;
  using Loss = Contrastive<Cosine>;
  using Frames = OnePerSecond<12>;
  using Batches = GroupedByClip<2>;
  using Metrics = MetricSet<RecallAt<1, 5, 10>>;
  static constexpr RetrievalOptions options{
      .epochs = 6, .batch_size = 64, .learning_rate = 1e-3, .dropout = 0.5, .projection_width = 256};
};

void train(Arguments arguments) {
  run_rows("own_policy", arguments, {.title = "Motion", .default_data = write_toy_dataset},
           {row<Recipe>("Motion")});
}

int main(int argc, char** argv) {
  static const OwnParts own{.temporal = {PartFactory<TemporalEncoder>::of<Motion>()}};
  const std::vector<Command> commands{
      {"train", "Trains the model", train},
      {"evaluate", "Scores a saved model", [](Arguments given) { evaluate_command(given, own); }},
      {"index", "Adds videos to a search index", [](Arguments given) { index_command(given, own); }},
      {"search", "Finds moments", [](Arguments given) { search_command(given, own); }},
      {"serve", "Serves an index as a web page", [](Arguments given) { serve_command(given, own); }}};
  return run_main(argc, argv, [&](Arguments arguments) { run_command("own_policy", commands, arguments); });
}
