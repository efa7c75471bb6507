#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/caption_run.hpp"
#include "support/vslan.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace vtx;

#ifdef VTX_WITH_FFMPEG

namespace {

struct VslanTable : test::CaptionRun {
  template <class Recipe = test::TinyVslan>
  Json train(std::vector<std::string> arguments = {}) const {
    return run(std::move(arguments), {row<Recipe>("Row")});
  }
};

struct VslanOnClasses : test::TinyVslan {
  using Model = Vslan<ClassesOf<AnyVisual>>;
};

struct VslanWithEntailment : test::TinyVslan {
  using Reinforcement = SelfCritical<EntailmentReward, {.epochs = 1}>;
};

}  // namespace

TEST_CASE_METHOD(VslanTable,
                 "VSLAN learns, draws varied captions, and once saved writes as it did in the batch") {
  const Path treebank =
      out.write("id.conllu",
                "1\tlayar\t_\tNOUN\t_\t_\t0\t_\t_\t_\n2\tmerah\t_\tADJ\t_\t_\t1\t_\t_\t_\n\n"
                "1\tbiru\t_\tADJ\t_\t_\t0\t_\t_\t_\n");
  const Json result = train({"--set", "treebank=" + treebank.string(), "--set", "plan_dropout=0.25", "--set",
                             "latent_width=1", "--set", "anneal=true", "--epochs", "50"});
  CHECK(result.at_pointer("/metrics/rouge_l").to_number<double>() > 0.8);
  CHECK(result.at_pointer("/details/tags").as_array().size() == 3);
  CHECK(find_member(result.at("details"), "warnings") == nullptr);

  const auto saved = load_captioner(model, RuntimeOptions().start());
  for (const auto& [id, caption] : result.at_pointer("/details/captions").as_object()) {
    Problems problems;
    const ClipStreams clip =
        saved->read(std::vector{Clip{data / (std::string(id) + ".mp4")}}, TensorCache::none(), problems);
    CHECK(saved->caption(clip).at(0) == caption.as_string());
    // Half of the references start with "layar", and the plan says which kind to write.
    const Words drawn = saved->drawn_captions(clip, std::array{Random{0}}, 32).at(0);
    const auto longer =
        std::ranges::count_if(drawn, [](const auto& text) { return text.starts_with("layar"); });
    CHECK((longer > 0 && longer < 32));
  }
}

TEST_CASE_METHOD(VslanTable, "Imported streams may be chosen and repeated, and cannot describe raw video") {
  import_features(
      [](int clip) { return std::vector<float>{1.0F * (clip & 1), 1.0F * (clip & 2), 1.0F * (clip & 4)}; });
  const Json result = train({"--set", "streams=[1,1]"});
  CHECK(result.at_pointer("/metrics/rouge_l").to_number<double>() > 0.8);
  CHECK_THAT(format_json(result.at_pointer("/details/warnings")), ContainsSubstring("treebank"));
  Problems problems;
  CHECK_THROWS_WITH(
      load_captioner(model, {})->read(std::vector{Clip{data / "clip0.mp4"}}, TensorCache::none(), problems),
      ContainsSubstring("cannot describe a raw video"));
  CHECK_THROWS_WITH(train({"--set", "streams=[2]"}), ContainsSubstring("numbered 1 to 1"));
}

TEST_CASE_METHOD(VslanTable, "What would stop VSLAN is refused before it trains") {
  CHECK_THROWS_WITH(train({"--set", "heads=3"}), ContainsSubstring("multiple of 4 times heads"));
  CHECK_THROWS_WITH(train({"--set", "treebank=none.conllu"}), ContainsSubstring("none.conllu"));
  CHECK_THROWS_WITH(train<VslanOnClasses>(), ContainsSubstring("needs a checkpoint with a classifier"));
  CHECK_THROWS_WITH(train<VslanWithEntailment>(), ContainsSubstring("knows only 'en'"));
  CHECK(!exists(model));
}

#endif
