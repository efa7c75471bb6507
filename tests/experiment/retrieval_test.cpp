#include "support/retrieval.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_exception.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/media/video.hpp>
#include <vtx/retrieval.hpp>

#include "support/tensors.hpp"

#ifdef VTX_WITH_FFMPEG

using Catch::Matchers::ContainsSubstring;
using namespace vtx;

static_assert(!TemporalPolicy<Cosine>);

namespace {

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

template <class Pair>
struct NamedTowers : TinyXClip {
  using Model = DualEncoder<Pair, MeanPool>;
};

class ScaledCosine : public Cosine {
 public:
  static constexpr std::string_view kind = "scaled-cosine";
  explicit ScaledCosine(const HeadShape& shape)
      : Cosine(shape), gain_(register_parameter("gain", at::ones({}))) {}
  at::Tensor forward(const Encoded& texts, const Encoded& clips, at::ScalarType dtype) const override {
    return gain_ * Cosine::forward(texts, clips, dtype);
  }

 private:
  at::Tensor gain_;
};

struct OwnSimilarity : TinyXClip {
  using Loss = Contrastive<ScaledCosine>;
};

struct ColourRun {
  test::TemporaryFolder data, out;
  test::ScopedVariable cache{"VTX_CACHE", out / "cache"};
  std::string visual = test::fixture("towers/vit"), text = test::fixture("towers/bert");
  Path model = out / "row/model";

  ColourRun() { test::write_colour_dataset(data); }

  Json run(std::vector<std::string> arguments = {}, std::vector<Row> rows = {row<TinyXClip>("Row")}) const {
    arguments.insert(arguments.begin(), {"--data", data.path(), "--out", out.path(), "--visual", visual,
                                         "--text", text, "--precision", "fp32"});
    run_rows("test", arguments, {"Test"}, std::move(rows));
    return read_json(out / "results.json");
  }

  std::string saved_weights() const { return read_bytes(model / "head.safetensors"); }

  Json evaluate(const Retriever& saved) const {
    Problems problems;
    const Dataset dataset = load_dataset({data.path()}, problems);
    const RetrievalRanks ranks =
        RetrievalSplit(saved, dataset[Split::test], TensorCache::none(), problems).ranks();
    return JsonArray(ranks.t2v.begin(), ranks.t2v.end());
  }
};

}  // namespace

TEST_CASE_METHOD(ColourRun,
                 "An experiment learns, decodes each clip once, and saves a model that ranks as it did") {
  const std::string freeze = GENERATE("both", "visual", "none");
  CAPTURE(freeze);
  const std::int64_t before = videos_decoded();
  const Json results = run({"--freeze", freeze});
  CHECK(videos_decoded() - before == 32);
  CHECK(results.at_pointer("/rows/0/metrics/t2v_r1").to_number<double>() > 70);  // chance is 12.5
  CHECK(results.at_pointer("/rows/0/details/protocol") == "Test split: 16 text and 8 video queries.");
  CHECK(std::filesystem::exists(model / "text.safetensors") == (freeze != "both"));
  CHECK(std::filesystem::exists(model / "visual.safetensors") == (freeze == "none"));

  const std::string weights = saved_weights();
  run({"--freeze", freeze});
  CHECK(videos_decoded() - before == 32);
  CHECK((saved_weights() == weights));

  std::filesystem::rename(model, out / "moved");
  CHECK(evaluate(*load_retriever(out / "moved", {})) == results.at_pointer("/rows/0/details/t2v_ranks"));
}

TEST_CASE_METHOD(ColourRun, "The command line overrides a setting from --config, however each is written") {
  const auto epochs = [&](const char* file, const char* flag, const char* value) {
    return run({"--config", out.write("config", file), flag, value, "--rows", "R-O-W"})
        .at_pointer("/rows/0/details/settings/epochs");
  };
  CHECK(epochs("epochs = 2", "--set", "epochs=1") == 1);
  CHECK(epochs("set = epochs=2", "--epochs", "1") == 1);
}

TEST_CASE_METHOD(ColourRun, "Test captions change no weight, and the seed does") {
  run();
  const std::string weights = saved_weights();
  data.write("captions.id.csv", read_text(data / "captions.id.csv") + "clip31,test,sesuatu yang lain\n");
  run();
  CHECK((saved_weights() == weights));
  run({"--seed", "1"});
  CHECK((saved_weights() != weights));
}

TEST_CASE_METHOD(ColourRun, "Towers that were trained together get no projection") {
  visual = text = test::fixture("towers/clip");
  const Json results = run({"--epochs", "0"});
  const auto saved = load_retriever(model, {});
  CHECK(saved->parts().projection_width == 0);
  CHECK(evaluate(*saved) == results.at_pointer("/rows/0/details/t2v_ranks"));
}

TEST_CASE_METHOD(ColourRun, "Scores do not depend on tiles or order") {
  run({"--epochs", "1"});
  const auto saved = load_retriever(model, {});
  at::manual_seed(1);
  const at::NoGradGuard no_gradients;
  const Ragged tokens = test::random_sequences(std::vector<std::int64_t>(70, 3), 32);
  const Encoded texts = saved->embed_texts({tokens.means(), tokens});
  const Encoded clips = saved->embed_clips(test::random_sequences(std::vector<std::int64_t>(130, 2), 32));
  const std::vector<std::int64_t> some{69, 0, 33};
  CHECK(test::distance(saved->scores(texts.select(some), clips.slice(120, 130)),
                       saved->scores(texts, clips).index_select(0, at::tensor(some)).slice(1, 120)) < 1e-5);
}

TEST_CASE_METHOD(ColourRun, "A similarity from outside the library trains, saves and loads") {
  const Json results = run({}, {row<OwnSimilarity>("Row")});
  CHECK_THROWS_WITH(load_retriever(model, {}), ContainsSubstring("'scaled-cosine' is not the library's"));
  const auto saved = load_retriever(model, {}, {.similarity = {PartFactory<Similarity>::of<ScaledCosine>()}});
  CHECK(state_of(saved->head()).at("similarity.gain").item<double>() != 1);
  CHECK(evaluate(*saved) == results.at_pointer("/rows/0/details/t2v_ranks"));
}

TEST_CASE_METHOD(ColourRun, "Every problem with data and checkpoints is listed before training") {
  std::filesystem::remove(data / "clip0.mp4");
  data.write("clip17.mp4", "");
  data.write("clip30.mp4", "<html>Not found</html>");
  SECTION("and skipping videos is a choice, which is counted") {
    CHECK_THROWS_WITH(run(), ContainsSubstring("3 problems"));
    CHECK(run({"--skip-damaged", "--epochs", "1"}).at_pointer("/run/dataset/skipped_clips") == 3);
    const std::int64_t before = videos_decoded();
    run({"--skip-damaged", "--epochs", "1"});
    CHECK(videos_decoded() - before == 1);  // the damaged one
  }
  SECTION("all at once") {
    data.write("captions.id.csv", read_text(data / "captions.id.csv") + "clip1,test,x\nclip2,train,\n");
    text = visual;
    CHECK_THROWS_WITH(
        run(), ContainsSubstring("clip0 is missing") && ContainsSubstring("clip17.mp4: the file is empty") &&
                   ContainsSubstring("clip30.mp4") && ContainsSubstring("must not overlap") &&
                   ContainsSubstring("captions.id.csv:67") && ContainsSubstring("vit as a text tower"));
    CHECK(!std::filesystem::exists(out / "row"));
  }
}

TEST_CASE_METHOD(ColourRun, "Wrong usage is refused with what would be right") {
  const auto refuses = [&](const std::vector<std::string>& arguments, const std::string& message) {
    CHECK_THROWS_MATCHES(run(arguments), UsageError,
                         Catch::Matchers::MessageMatches(ContainsSubstring(message)));
  };
  refuses({"--set", "learning_rte=1"}, "did you mean learning_rate?");
  refuses({"--set", "dropout=1"}, "dropout must be from 0 to 0.99");
  refuses({"--epochs", "2.5"}, "epochs cannot be");
  refuses({"--freeze", "text"}, "freeze cannot be");
  refuses({"--rows", "rwo"}, "did you mean row?");
  CHECK_THROWS_WITH(run({}, {row<NamedTowers<clip::ViTB32>>("B/32"), row<NamedTowers<clip::ViTB16>>("B/16")}),
                    ContainsSubstring("compares visual towers"));
}

#endif
