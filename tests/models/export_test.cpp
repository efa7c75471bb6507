#include <cstdlib>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/encoders/export_tower.hpp>
#include <vtx/encoders/frame_lstm.hpp>
#include <vtx/encoders/frame_transformer.hpp>
#include <vtx/encoders/mean_pool.hpp>
#include <vtx/losses/cosine.hpp>
#include <vtx/losses/multi_grained.hpp>
#include <vtx/losses/tight_transformer.hpp>
#include <vtx/models/export.hpp>
#include <vtx/models/saved_retriever.hpp>
#include <vtx/samplers/frame_rules.hpp>

#include "support/aligned.hpp"
#include "support/tensors.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace vtx;

namespace {
namespace exports {

// Stands in for training: every weight moves.
void disturb(Module& module) {
  make_trainable(module);
  const at::NoGradGuard no_gradients;
  for (const auto& [name, tensor] : state_of(module))
    tensor.add_(0.05 * random_normal(tensor.sizes(), Random{0}.fork(name)));
}

// An untrained tower reads WordPiece, whatever its architecture.
TowerSource source_of(const std::string& name, const std::string& state) {
  if (state != "untrained") return test::tiny_tower(name);
  return TowerSource::untrained(test::tiny_tower(name), Random{5}, test::tiny_tower("bert"));
}

TEST_CASE("An exported tower has its checkpoint's tensor names, and loads with the weights that it had") {
  const std::string state = GENERATE("frozen", "fine-tuned", "untrained");
  const test::TemporaryFolder folder;
  const auto round_trip = [&](const std::string& name, auto load) {
    CAPTURE(name, state);
    const auto tower = load(source_of(name, state), {});
    if (state == "fine-tuned") disturb(*tower);
    const Path out = folder / std::format("{}-{}", name, tower->parameters().size());
    export_tower(*tower, out);
    const Checkpoint original(test::tiny_tower(name).weight_files(), name);
    for (const auto& written : read_tensors(out / "model.safetensors").tensors)
      CHECK(original.has(written.first));
    auto again = load(Repository(out), {});
    const TensorMap loaded = state_of(*again);
    for (const auto& [own, tensor] : state_of(*tower)) CHECK(test::distance(loaded.at(own), tensor) < 1e-6);
    return std::pair{tower, again};
  };
  for (const char* name : {"clip", "dinov2", "vit"}) {
    const auto [tower, again] = round_trip(name, load_visual_tower);
    CHECK(to_json(again->preprocessing.mean) == to_json(tower->preprocessing.mean));
    CHECK(again->preprocessing.resize == tower->preprocessing.resize);
  }
  for (const char* name : {"clip", "bert", "distilbert", "xlm-roberta"}) {
    const auto [tower, again] = round_trip(name, load_text_tower);
    const std::vector<std::string> texts{"Dua anak berlari-lari!"};
    CHECK(again->tokenize(texts, 32).rows.equal(tower->tokenize(texts, 32).rows));
  }
}

template <class Temporal, class Score>
RetrieverParts head_of() {
  return {.frames = parse_frame_sampling("one-per-second:4"),
          .temporal = PartFactory<TemporalEncoder>::of<Temporal>(),
          .similarity = PartFactory<Similarity>::of<Score>(),
          .max_words = 24};
}

TEST_CASE("An export overwrites nothing, and leaves nothing behind if it fails") {
  const test::TemporaryFolder folder;
  RetrieverParts parts = head_of<MeanPool, Cosine>();
  parts.visual = load_visual_tower(test::tiny_tower("clip"), {});
  parts.text = load_text_tower(test::tiny_tower("clip"), {});
  const Retriever model(parts, Random{0});
  folder.write("notes.txt", "mine");
  for (const Path& taken : {folder.path(), folder / "notes.txt"})
    CHECK_THROWS_WITH(export_retrieval_model(model, taken, {}), ContainsSubstring("not an empty folder"));

  parts.text->source.reset();  // fails after the visual tower is written
  std::filesystem::create_directory(folder / "empty");
  for (const char* name : {"empty", "new"})
    CHECK_THROWS_WITH(export_retrieval_model(model, folder / name, {}),
                      ContainsSubstring("not a checkpoint"));
  CHECK(std::filesystem::is_empty(folder / "empty"));
  CHECK(!std::filesystem::exists(folder / "new"));
  CHECK(read_text(folder / "notes.txt") == "mine");

  CHECK_THROWS_WITH(
      export_tower(*load_visual_tower(Repository(test::fixture("streams/resnet")), {}), folder / "x"),
      ContainsSubstring("model type 'resnet'"));
}

TEST_CASE("An aligned model is exported with all its towers and its classifier, unless a tower is inexact") {
  const test::TemporaryFolder folder;
  const auto model = test::random_aligned_model();
  export_retrieval_model(*model, folder / "out", {});
  for (const char* role : {"visual-1", "visual-2", "text-1", "text-2"})
    CHECK(std::filesystem::exists(folder / "out" / role / "model.safetensors"));
  const TensorMap head = read_tensors(folder / "out/head.safetensors").tensors;
  const TensorMap vit = read_tensors(test::fixture("towers/vit/model.safetensors")).tensors;
  CHECK(test::distance(head.at("visual-2.classifier.weight").t(), vit.at("classifier.weight")) < 1e-5);
  CHECK(!head.contains("visual-1.classifier.weight"));

  model->visual.towers()[1]->runtime.merges_tokens = true;
  CHECK_THROWS_WITH(export_retrieval_model(*model, folder / "fast", {}), ContainsSubstring("without --fast"));
}

// Hidden, since it needs a `python` with Transformers: test_models [python]
TEST_CASE("Python gets vtx's scores from every head on every pair of towers", "[.python]") {
  const test::TemporaryFolder folder;
  const std::vector<RetrieverParts> heads{
      head_of<MeanPool, Cosine>(), head_of<FrameLstm, MultiGrained>(),
      head_of<FrameTransformer, UnmaskedMultiGrained>(),
      head_of<MeanPool, MultiGrainedWith<MultiGrainedOptions{.sentence_clip = false, .word_frame = false}>>(),
      head_of<FrameLstm, TightTransformer>()};
  for (const auto& [visual, text, width] : {std::tuple{"clip", "clip", 0},
                                            {"vit", "bert", 128},
                                            {"dinov2", "distilbert", 24},
                                            {"dinov2", "xlm-roberta", 24}}) {
    for (const std::string state : {"frozen", "fine-tuned", "untrained"}) {
      for (RetrieverParts parts : heads) {
        parts.visual = load_visual_tower(source_of(visual, state), {});
        parts.text = load_text_tower(source_of(text, state), {});
        parts.projection_width = width;
        const Retriever model(parts, Random{0});
        for (const auto& part : model.named_children()) {
          if (part.key() == "head" || state == "fine-tuned") disturb(*part.value());
        }
        const auto name =
            std::format("{} {} {} {} {}", visual, text, state, parts.temporal.kind, parts.similarity.kind);
        save_retriever(model, folder / "models" / name);
        export_retrieval_model(*load_retriever(folder / "models" / name, {}), folder / "exports" / name, {});
      }
    }
  }
  for (const int beta : {0, 12})
    export_retrieval_model(*test::random_aligned_model(beta),
                           folder / std::format("exports/aligned {}", beta), {});
  const test::ScopedVariable package("PYTHONPATH", Path(VTX_SOURCE_DIR) / "tools"),
      out("EXPORTS", folder / "exports");
  // NOLINTNEXTLINE(bugprone-command-processor)
  CHECK(std::system(R"(cd "$EXPORTS" && python -B -m vtx_export *)") == 0);
}

}  // namespace exports
}  // namespace
