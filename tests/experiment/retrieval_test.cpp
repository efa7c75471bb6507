#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_exception.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/retrieval.hpp>

#include "support/colour_run.hpp"
#include "support/tensors.hpp"

#ifdef VTX_WITH_FFMPEG

using Catch::Matchers::ContainsSubstring;
using namespace vtx;
using test::ColourRun, test::TinyXClip;

static_assert(!TemporalPolicy<Cosine>);

namespace {

template <class Pair>
struct NamedTowers : TinyXClip {
  using Model = DualEncoder<Pair, MeanPool>;
};

}  // namespace

TEST_CASE_METHOD(ColourRun,
                 "An experiment learns, decodes each clip once, and saves a model that ranks as it did") {
  const std::string freeze = GENERATE("both", "visual", "none");
  CAPTURE(freeze);
  const Json results = run({"--freeze", freeze});
  CHECK(results.at_pointer("/run/videos_decoded") == 32);
  CHECK(results.at_pointer("/rows/0/metrics/t2v_r1").to_number<double>() > 70);  // chance is 12.5
  CHECK(results.at_pointer("/rows/0/details/protocol") == "Test split: 16 text and 8 video queries.");
  CHECK(std::filesystem::exists(model / "text.safetensors") == (freeze != "both"));
  CHECK(std::filesystem::exists(model / "visual.safetensors") == (freeze == "none"));

  const std::string weights = saved_weights();
  CHECK(run({"--freeze", freeze}).at_pointer("/run/videos_decoded") == 0);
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

TEST_CASE_METHOD(ColourRun, "Every problem with data and checkpoints is listed before training") {
  std::filesystem::remove(data / "clip0.mp4");
  data.write("clip17.mp4", "");
  data.write("clip30.mp4", "<html>Not found</html>");
  SECTION("and skipping videos is a choice, which is counted") {
    CHECK_THROWS_WITH(run(), ContainsSubstring("3 problems"));
    CHECK(run({"--skip-damaged", "--epochs", "1"}).at_pointer("/run/dataset/skipped_clips") == 3);
    CHECK(run({"--skip-damaged", "--epochs", "1"}).at_pointer("/run/videos_decoded") ==
          1);  // the damaged one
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
