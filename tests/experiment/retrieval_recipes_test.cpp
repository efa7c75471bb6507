#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>

#include <vtx/io/npy.hpp>
#include <vtx/nn/tensor_file.hpp>

#include "support/colour_run.hpp"

#ifdef VTX_WITH_FFMPEG

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinRel;
using namespace vtx;
using test::ColourRun, test::TinyXClip;

namespace {

template <class Visual, class Text>
struct TinyWith : TinyXClip {
  using Model = DualEncoder<Towers<Visual, Text>, MeanPool>;
};

struct Paper : MsvdIdRecipe {
  using Model = DualEncoder<clip::ViTB16, FrameTransformer>;
};

template <class Rescore>
struct Untaught : TinyXClip {
  using Loss = Contrastive<Cosine>;
  using Rescoring = Rescore;
  static constexpr bool zero_shot = true;
};

// Checks what a row hands to a rescoring, and makes the first clip every caption's answer.
struct FirstClipWins {
  static constexpr std::string_view name = "first clip";
  static constexpr bool transductive = true;
  static ScoreMatrix rescore(ScoreMatrix scores, Direction direction, const RescoringInputs& inputs) {
    CHECK(inputs.bank_size == 32);
    const ScoreMatrix bank = inputs.bank(2, 6);  // the same captions as the test split's
    REQUIRE(bank.shape() == std::array<std::size_t, 2>{4, 8});
    CHECK(std::abs(bank(3, 5) - scores(5, 5)) < 1e-5);
    if (direction == Direction::video_to_text) return scores;
    for (std::size_t text = 0; text < scores.shape(0); ++text) scores(text, 0) = 9;
    return scores;
  }
};

struct Diverging : TinyXClip {
  struct Loss : Contrastive<MultiGrained> {
    static inline int finite_calls = 0;
    static at::Tensor loss(const at::Tensor& logits, const at::Tensor& owners) {
      return symmetric_contrastive_loss(logits, owners) * (finite_calls-- > 0 ? 1 : NAN);
    }
  };
};

const Json& detail_of(const Json& results, const std::string& path, int row = 0) {
  return results.at_pointer(std::format("/rows/{}/details/{}", row, path));
}

}  // namespace

TEST_CASE_METHOD(ColourRun, "The paper's settings apply to CLIP, others to towers that need a projection") {
  const bool aligned = GENERATE(true, false);
  if (aligned) visual = text = test::fixture("towers/clip");
  const Json results = run({"--epochs", "1", "--set", "batch_size=16"}, {row<Paper>("Row")});
  RetrievalOptions expected = aligned ? Paper::options : Paper::projected_options;
  expected.epochs = 1;
  expected.batch_size = 16;  // the paper's own value, which still overrides the other default
  CHECK(from_json<RetrievalOptions>(detail_of(results, "settings"), "").learning_rate ==
        expected.learning_rate);
  CHECK(format_json(detail_of(results, "settings")) == format_json(to_json(expected)));
  const auto saved = load_retriever(model, {});
  CHECK(saved->pads() == aligned);
  CHECK(evaluate(*saved) == detail_of(results, "t2v_ranks"));
  if (!aligned) return;
  const TensorMap before = state_of(*load_text_tower(Repository(text), {})),
                  after = state_of(*saved->parts().text);
  CHECK(after.at("words").equal(before.at("words")));
  CHECK(!after.at("blocks.0.qkv.weight").equal(before.at("blocks.0.qkv.weight")));
}

TEST_CASE("Each parameter gets its own rate and decay") {
  const bool projects = GENERATE(false, true);
  const auto rule = GENERATE(DecayRule::matrices, DecayRule::all_but_biases);
  const Repository clip = test::tiny_tower("clip");
  Retriever model({load_visual_tower(clip, {}), load_text_tower(TowerSource::untrained(clip, Random{1}), {}),
                   frame_sampling<OnePerSecond<3>>(), PartFactory<TemporalEncoder>::of<MeanPool>(),
                   PartFactory<Similarity>::of<MultiGrained>(), 8, projects ? 8 : 0},
                  Random{0});
  make_trainable(model);
  const TensorMap state = trainable_state_of(model);
  for (const at::Tensor& parameter : model.parameters()) {
    parameter.detach().fill_(1);
    parameter.mutable_grad() = at::zeros_like(parameter);
  }
  // With no gradient only the decay acts: 1 becomes 1 − rate · 0.5.
  retrieval_optimizer(model, {.optimizer = AdamKind::bert_adam,
                              .learning_rate = 0.2,
                              .tower_learning_rate = 0.4,
                              .untrained_learning_rate = 0.8,
                              .weight_decay = 0.5,
                              .decay_rule = rule})
      ->update(0, 1);
  const auto becomes = [&](const char* name, double value) {
    CAPTURE(name);
    CHECK_THAT(state.at(name).mean().item<double>(), WithinRel(value, 1e-5));
  };
  const bool all = rule == DecayRule::all_but_biases;
  becomes("head.similarity.global", 0.9);
  becomes("visual.blocks.0.qkv.weight", 0.8);
  becomes("text.blocks.0.qkv.weight", 0.6);
  becomes("visual.blocks.0.qkv.bias", 1);
  becomes("visual.output_norm.weight", all ? 0.8 : 1);
  becomes("head.log_scale", all ? (projects ? 0.9 : 0.8) : 1);
}

TEST_CASE_METHOD(ColourRun, "Rows share an untrained tower's features, and another seed does not") {
  using Visual = Untrained<ViTB16>;
  using Text = Untrained<MultilingualBert, IndoBertVocabulary>;
  const std::vector rows{row<TinyWith<Visual, AnyText>>("First"), row<TinyWith<Visual, Text>>("Row")};
  const std::vector<std::string> options{"--freeze", "visual", "--set", "untrained_learning_rate=0.003"};
  const Json results = run(options, rows);
  CHECK(results.at_pointer("/run/videos_decoded") == 32);
  CHECK(results.at_pointer("/rows/1/metrics/t2v_r1").to_number<double>() > 40);  // chance is 12.5

  const auto saved = load_retriever(model, {});
  CHECK(evaluate(*saved) == detail_of(results, "t2v_ranks", 1));
  const auto seeded = load_text_tower(TowerSource::untrained(Repository(text), Random{0}.fork("text")), {});
  const at::Tensor words = state_of(*saved->parts().text).at("words");
  CHECK(!words.equal(state_of(*seeded).at("words")));
  CHECK(at::cosine_similarity(words.flatten(), state_of(*seeded).at("words").flatten(), 0).item<double>() >
        0.8);

  CHECK(run({"--epochs", "1"}, rows).at_pointer("/run/videos_decoded") == 0);
  CHECK(run({"--epochs", "1", "--seed", "1"}, rows).at_pointer("/run/videos_decoded") == 32);
}

TEST_CASE_METHOD(ColourRun, "Imported features stand in for a visual tower, with no video") {
  const test::TemporaryFolder features;
  for (int clip = 0; clip < 32; ++clip) {
    std::filesystem::remove(data / std::format("clip{}.mp4", clip));
    const at::Tensor frames = at::eye(8)[clip % 8].repeat({1 + clip, 1});
    frames.select(1, 0).add_(at::arange(1 + clip) / 1000.0);
    write_npy(features / std::format("clip{}.npy", clip), std::span(frames.data_ptr<float>(), frames.numel()),
              frames.sizes());
  }
  const std::vector<std::string> options{"--visual-features", features.path(), "--freeze", "none"};
  CHECK_THROWS_WITH(run(options), ContainsSubstring("either --visual or"));
  visual = "";
  const Json results = run(options);
  CHECK(results.at_pointer("/rows/0/metrics/t2v_r1").to_number<double>() > 70);
  CHECK(evaluate(*load_retriever(model, {})) == detail_of(results, "t2v_ranks"));
  CHECK_THROWS_WITH(run(options, {row<TinyWith<Untrained<ViTB16>, AnyText>>("Row")}),
                    ContainsSubstring("only a pretrained visual tower"));

  Problems problems;
  const std::vector<Sample> samples{{.id = "clip19"}, {.id = "clip1"}};
  const Ragged thinned = ImportedTower(features.path(), {}).read(samples, 12, problems);
  CHECK((thinned.rows.select(1, 0) * 1000)
            .round()
            .equal(at::tensor({0, 1, 3, 5, 6, 8, 10, 12, 13, 15, 17, 19, 0, 1}, at::kFloat)));

  std::filesystem::remove(features / "clip30.npy");
  CHECK_THROWS_WITH(run(options), ContainsSubstring("no features for the clip clip30"));
}

TEST_CASE_METHOD(ColourRun, "--init goes on from a saved model, or says why it cannot") {
  const Json first = run({"--freeze", GENERATE("both", "none")});
  const test::TemporaryFolder kept;
  const Path init = kept / "model";
  std::filesystem::rename(model, init);
  const auto same_weights = [&] {
    return fingerprint(state_of(*load_retriever(model, {}))) ==
           fingerprint(state_of(*load_retriever(init, {})));
  };

  // Other training data would give the projections other statistics.
  data.write("captions.id.csv", read_text(data / "captions.id.csv") + "clip0,train,sesuatu yang lain\n");
  CHECK(detail_of(run({"--init", init, "--epochs", "0"}), "t2v_ranks") == detail_of(first, "t2v_ranks"));
  run({"--init", init, "--epochs", "1", "--seed", "1", "--set", "learning_rate=0"});
  CHECK(same_weights());
  const Json second = run({"--init", init, "--epochs", "1", "--freeze", "visual"});
  CHECK(!same_weights());
  CHECK(detail_of(second, "history/0/loss").as_double() < detail_of(first, "history/0/loss").as_double() / 2);

  visual = test::fixture("towers/dinov2");
  CHECK_THROWS_WITH(run({"--init", init, "--set", "projection_width=8"}),
                    ContainsSubstring("its visual tower is") &&
                        ContainsSubstring("its projection_width is 16, and the row's is 8"));
  CHECK_THROWS_WITH(run({"--init", data.path()}), ContainsSubstring("model.json"));
}

TEST_CASE_METHOD(ColourRun,
                 "Zero-shot rows need a shared space, read no training clip, and label rescoring") {
  const std::vector rows{row<Untaught<NoRescoring>>("Plain"), row<Untaught<FirstClipWins>>("Rescored")};
  CHECK_THROWS_WITH(run({}, rows), ContainsSubstring("were not trained together") &&
                                       ContainsSubstring("openai/clip-vit-base-patch32"));
  visual = text = test::fixture("towers/clip");
  const Json results = run({}, rows);
  CHECK(results.at_pointer("/run/videos_decoded") == 16);
  CHECK(results.at_pointer("/rows/1/metrics/t2v_r1") == 12.5);
  CHECK(detail_of(results, "t2v_ranks", 1) != detail_of(results, "t2v_ranks"));
  CHECK(detail_of(results, "v2t_ranks", 1) == detail_of(results, "v2t_ranks"));
  CHECK(detail_of(results, "rescoring/transductive", 1) == true);
  CHECK_THAT(std::string(detail_of(results, "warnings/0", 1).as_string()),
             ContainsSubstring("other test queries"));
}

TEST_CASE_METHOD(ColourRun, "A run that diverges leaves its best epoch as a model, if it has had one") {
  const auto diverge_after = [&](int updates) {
    Diverging::Loss::finite_calls = updates;
    return run({"--freeze", "none"}, {row<Diverging>("Row")});
  };
  CHECK_THROWS_WITH(diverge_after(2), ContainsSubstring("update 3 of epoch 1"));
  CHECK(!exists(model));
  CHECK_THROWS_WITH(diverge_after(6), ContainsSubstring("update 3 of epoch 2"));

  TensorMap checkpoint;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(out.path())) {
    if (entry.path().parent_path().filename().string().starts_with("checkpoints-"))
      checkpoint = read_tensors(entry).tensors;
  }
  const TensorMap saved = state_of(*load_retriever(model, {}));
  for (const std::string name :
       {"head.similarity.global", "text.blocks.0.qkv.weight", "visual.blocks.0.qkv.weight"})
    CHECK(saved.at(name).equal(checkpoint.at("best/" + name)));
}

TEST_CASE_METHOD(ColourRun, "The estimate leaves out what is cached") {
  const auto shared_s = [&] {
    Problems problems;
    const Dataset dataset = load_dataset({data.path()}, problems);
    const TimeEstimate estimate =
        row<TinyXClip>("Row").estimate({.dataset = dataset, .seed = 0, .visual = visual, .text = text});
    CHECK(estimate.own_s > 0);
    return std::ranges::count_if(estimate.shared_s, [](const auto& work) { return work.second > 0; });
  };
  CHECK(shared_s() == 2);
  run({"--epochs", "1"});
  CHECK(shared_s() == 0);
}

#endif
