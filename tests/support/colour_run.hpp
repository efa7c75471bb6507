#pragma once

#include <string>
#include <vector>

#include <vtx/retrieval.hpp>

#include "support/retrieval.hpp"

namespace vtx::test {

struct TinyXClip {
  using Model = DualEncoder<Towers<AnyVisual, AnyText>, MeanPool>;
  using Loss = Contrastive<MultiGrained>;
  using Frames = OnePerSecond<12>;
  using Metrics = StandardRetrievalMetrics;
  static constexpr RetrievalOptions options{.epochs = 6,
                                            .batch_size = 8,
                                            .learning_rate = 1e-2,
                                            .tower_learning_rate = 1e-3,
                                            .dropout = 0.1,
                                            .projection_width = 16};
};

/// Runs tables on the colour dataset. An empty tower name leaves the choice to the recipe.
struct ColourRun {
  TemporaryFolder data, out;
  ScopedVariable cache{"VTX_CACHE", out / "cache"};
  std::string visual = fixture("towers/vit"), text = fixture("towers/bert");
  Path model = out / "row/model";

  ColourRun() { write_colour_dataset(data); }

  Json run(std::vector<std::string> arguments = {}, std::vector<Row> rows = {row<TinyXClip>("Row")}) const {
    arguments.insert(arguments.begin(), {"--data", data.path(), "--out", out.path(), "--precision", "fp32"});
    if (!visual.empty()) arguments.insert(arguments.end(), {"--visual", visual});
    if (!text.empty()) arguments.insert(arguments.end(), {"--text", text});
    run_rows("test", arguments, {"Test"}, std::move(rows));
    return read_json(out / "results.json");
  }

  std::string saved_weights() const { return read_bytes(model / "head.safetensors"); }

  /// The text queries' ranks on the test split.
  Json evaluate(const Retriever& saved) const {
    Problems problems;
    const Dataset dataset = load_dataset(
        {.folder = data.path(), .needs_videos = !saved.parts().visual->origin.contains("imported")},
        problems);
    const RetrievalRanks ranks =
        RetrievalSplit(saved, dataset[Split::test], TensorCache::none(), problems).ranks();
    return JsonArray(ranks.t2v.begin(), ranks.t2v.end());
  }
};

}  // namespace vtx::test
