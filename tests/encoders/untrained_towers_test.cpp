#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include <vtx/encoders/encode_texts.hpp>
#include <vtx/encoders/towers.hpp>

#include "support/files.hpp"

using namespace vtx;

static_assert(!RetrievalTower<Untrained<MultilingualBert>, VisualTower>);
static_assert(!OwnTowerPolicy<ImportedTower, VisualTower>);
static_assert(!VisualTowerPolicy<Untrained<ViTB16>>, "a captioner would take it for the pretrained one");

namespace {

// A copy of a fixture without its weights.
struct ArchitectureOnly : test::TemporaryFolder {
  explicit ArchitectureOnly(const std::string& name) {
    const Path original = test::fixture(name);
    for (const auto& file : std::filesystem::recursive_directory_iterator(original)) {
      if (file.path().extension() == ".json")
        write_atomically(path() / file.path().lexically_relative(original), read_bytes(file.path()));
    }
  }
};

template <class Base>
std::shared_ptr<Base> saved_and_reopened(const Base& tower, const Path& folder,
                                         std::shared_ptr<Base> (*load)(TowerSource, Runtime)) {
  return open_saved_tower(JsonObject{{"tower", tower.save_to(folder, "tower")}}, folder, "tower", {}, load);
}

}  // namespace

TEST_CASE("An untrained visual tower needs no weights, follows its seed and reopens as itself") {
  const ArchitectureOnly files(GENERATE("towers/vit", "towers/dinov2", "towers/clip", "streams/resnet"));
  const auto seeded = [&](std::uint64_t seed) {
    return load_visual_tower(TowerSource::untrained(Repository(files.path()), Random{seed}), {});
  };
  const auto tower = seeded(7);
  CHECK(tower->identity() == seeded(7)->identity());
  CHECK(tower->identity() != seeded(8)->identity());

  const int side = tower->preprocessing.resize.size;
  at::manual_seed(0);
  const at::Tensor features = tower->forward(at::randint(256, {2, side, side, 3}, at::kByte));
  const auto size = features.square().mean().sqrt().item<double>();
  CHECK((size > 0.02 && size < 50));
  CHECK((features[0] - features[1]).norm().item<double>() > 1e-3 * features[0].norm().item<double>());

  const test::TemporaryFolder model;
  CHECK(saved_and_reopened(*tower, model.path(), load_visual_tower)->identity() == tower->identity());
}

TEST_CASE("An untrained text tower takes another vocabulary, and keeps it when saved") {
  const ArchitectureOnly files(GENERATE("towers/clip", "towers/distilbert"));
  const test::TemporaryFolder vocabulary, model;
  vocabulary.write("vocab.txt", "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\npria\nber\n##main\n");
  const auto tower = load_text_tower(
      TowerSource::untrained(Repository(files.path()), Random{7}, Repository(vocabulary.path())), {});
  const std::vector<std::string> texts{"Pria bermain gitar", "bermain"};
  CHECK(tower->tokenizer.encode(texts[0], 32) == std::vector<std::int32_t>{2, 5, 6, 7, 1, 3});
  CHECK(state_of(*tower).at("words").size(0) == 8);

  const auto reopened = saved_and_reopened(*tower, model.path(), load_text_tower);
  CHECK(reopened->identity() == tower->identity());
  CHECK(embed_sentences(*reopened, texts).equal(embed_sentences(*tower, texts)));
}
