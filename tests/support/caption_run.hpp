#pragma once

#include <functional>
#include <string>
#include <vector>

#include <vtx/captioning.hpp>
#include <vtx/io/npy.hpp>

#include "support/retrieval.hpp"

namespace vtx::test {

template <Keywords Language = Keywords::target, class Annotations = Fixed<2>>
struct TinyVnsGru {
  using Model = VnsGru<AnyVisual, Language, AnyText>;
  using Loss = CrossEntropy<Annotations>;
  using Frames = OnePerSecond<12>;
  using Metrics = CaptionMetricSet<RougeL, CiderD>;
  static constexpr VnsGruOptions options{.epochs = 30,
                                         .teacher_share = 0.8,
                                         .batch_size = 8,
                                         .learning_rate = 1e-2,
                                         .schedule_captions = 0,
                                         .dropout = 0.1,
                                         .hidden_width = 32,
                                         .factor_width = 16,
                                         .tagger_epochs = 30,
                                         .tagger_learning_rate = 3e-3};
};

struct CaptionRun {
  TemporaryFolder data, out;
  ScopedVariable cache{"VTX_CACHE", out / "cache"};
  std::vector<std::string> inputs{"--visual", fixture("towers/dinov2"), "--text", fixture("towers/bert")};
  Path model = out / "row/model";

  CaptionRun() { write_colour_dataset(data); }

  Json run(std::vector<std::string> arguments = {},
           std::vector<Row> rows = {row<TinyVnsGru<>>("Row")}) const {
    arguments.insert(arguments.end(), {"--data", data.path(), "--out", out.path()});
    arguments.insert(arguments.end(), inputs.begin(), inputs.end());
    run_rows("test", arguments, {"Test"}, std::move(rows));
    return read_json(out / "results.json").at("rows").as_array().back();
  }

  std::string saved_weights() const { return read_bytes(model / "captioner.safetensors"); }

  // One file for each clip, in place of the visual tower.
  void import_features(const std::function<std::vector<float>(int)>& of_clip) {
    for (int clip = 0; clip < 32; ++clip) {
      const std::vector<float> values = of_clip(clip);
      write_npy(out / std::format("features/clip{}.npy", clip), std::span(values),
                std::vector{std::ssize(values)});
    }
    inputs[0] = "--visual-features";
    inputs[1] = out / "features";
  }
};

}  // namespace vtx::test
