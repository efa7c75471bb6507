#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/caption_run.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace vtx;

static_assert(!ReinforcementPolicy<CiderDReward> && !ChoicePolicy<SelfCritical<>>);

#ifdef VTX_WITH_FFMPEG

using test::CaptionRun;

namespace {

struct TinyRetrievingGru : test::TinyVnsGru<> {
  using Model = RetrievingGru<AnyVisual, AnyText>;
  static inline const RetrievingGruOptions options{.languages = "id en",
                                                   .epochs = 8,
                                                   .learning_rate = 1e-2,
                                                   .dropout = 0.3,
                                                   .hidden_width = 32,
                                                   .factor_width = 16,
                                                   .word_width = 16,
                                                   .min_count = 3};
};

template <class Recipe, class RewardType = CiderDReward>
struct Reinforced : Recipe {
  using Reinforcement = SelfCritical<RewardType, {.epochs = 2}>;
};

template <class Recipe>
struct Agreed : Recipe {
  using Choice = ByConsensus<{.beams = 3, .samples = 4}>;
};

struct RewardsRambling {
  static constexpr std::string_view name = "length";
  explicit RewardsRambling(const CaptionLists& /*references*/) {}
  double operator()(std::size_t /*clip*/, std::string_view caption) const {
    return static_cast<double>(caption.size());
  }
};

// Clip 0 has none.
void write_english_colours(const test::TemporaryFolder& data) {
  constexpr std::array names{"black", "red", "green", "yellow", "blue", "purple", "cyan", "white"};
  std::string captions = "video,caption\n";
  for (int clip = 1; clip < 32; ++clip)
    captions += std::format("clip{0},a {1} screen\nclip{0},it is {1}\n", clip, names.at(clip % 8));
  data.write("captions.en.csv", captions);
}

void check_captions_alone(const Captioner& saved, const test::TemporaryFolder& data, const Json& expected) {
  for (const auto& [id, caption] : expected.as_object()) {
    Problems problems;
    const std::vector clips{Clip{data / (std::string(id) + ".mp4")}};
    CHECK(saved.caption(saved.read(clips, TensorCache::none(), problems)).at(0) == caption.as_string());
  }
}

}  // namespace

TEST_CASE_METHOD(CaptionRun, "One retrieving captioner learns two languages, and once saved writes either") {
  write_english_colours(data);
  const Json result = run({}, {row<Agreed<Reinforced<TinyRetrievingGru>>>("Row")});
  const Json& metrics = result.at("metrics");
  CHECK(member<double>(metrics, "rouge_l") > 0.8);
  CHECK(member<double>(metrics, "en_rouge_l") > 0.8);
  CHECK(member<double>(metrics, "copied_share") == 1);
  CHECK(member<double>(metrics, "human_cider_d") > 0);

  std::filesystem::rename(model, out / "moved");
  for (const char* file : {"captions.id.csv", "captions.en.csv"}) std::filesystem::remove(data / file);
  const auto saved = load_captioner(out / "moved", RuntimeOptions().start());
  check_captions_alone(*saved, data, result.at_pointer("/details/captions"));
  saved->choose_language("English");
  check_captions_alone(*saved, data, result.at_pointer("/details/en_captions"));
  CHECK_THROWS_WITH(saved->choose_language("fr"), ContainsSubstring("writes 'en' and 'id', not 'fr'"));
  CHECK_THROWS_WITH(saved->require_unseen(std::vector<Sample>{{"clip3"}}), ContainsSubstring("clip3"));

  Json corpus = read_json(out / "moved/corpus.json");
  corpus.at("id").as_array().pop_back();
  write_json(out / "moved/corpus.json", corpus);
  CHECK_THROWS_WITH(load_captioner(out / "moved", {}), ContainsSubstring("memory1"));
}

TEST_CASE_METHOD(CaptionRun, "A retrieving captioner trains on one language, and on a single clip") {
  const Json result = run({"--limit", GENERATE("3", "12"), "--epochs", "1"},
                          {row<Agreed<Reinforced<TinyRetrievingGru>>>("Row")});
  CHECK(find_member(result.at("metrics"), "en_cider_d") == nullptr);
  CHECK(load_captioner(model, {})->languages() == std::vector<std::string>{"id"});
}

TEST_CASE_METHOD(CaptionRun,
                 "Stages end as they would alone, whatever rows come first and the test captions say") {
  write_english_colours(data);
  const Row whole = row<Agreed<Reinforced<TinyRetrievingGru>>>("Row");
  run({"--epochs", "1"}, {row<TinyRetrievingGru>("Row")});
  const std::string unreinforced = saved_weights();
  run({"--epochs", "1"}, {whole});
  const std::string weights = saved_weights();
  CHECK((weights != unreinforced));
  data.write("captions.id.csv", read_text(data / "captions.id.csv") + "clip31,test,layar merah yang lain\n");
  data.write("captions.en.csv", read_text(data / "captions.en.csv") + "clip31,another secret screen\n");
  run({"--epochs", "1"},
      {row<TinyRetrievingGru>("Plain"), row<Reinforced<TinyRetrievingGru, RewardsRambling>>("Other"),
       row<Reinforced<TinyRetrievingGru>>("Same"), whole});
  CHECK((saved_weights() == weights));
}

TEST_CASE_METHOD(CaptionRun, "VNS-GRU takes both stages, and keeps its consensus when saved") {
  const Row both = row<Agreed<Reinforced<test::TinyVnsGru<>>>>("Row");
  const Json result = run({}, {both});
  CHECK(result.at_pointer("/metrics/rouge_l").to_number<double>() > 0.8);
  const auto saved = load_captioner(model, RuntimeOptions().start());
  CHECK(saved->consensus()->samples == 4);
  check_captions_alone(*saved, data, result.at_pointer("/details/captions"));
  CHECK_THROWS_WITH(run({"--set", "consensus_beams=0"}, {both}),
                    ContainsSubstring("consensus_beams must be from 1"));
}

TEST_CASE_METHOD(CaptionRun, "Self-critical training that ruins a captioner is undone and reported") {
  run({}, {row<TinyRetrievingGru>("Row")});
  const std::string weights = saved_weights();
  const Json result = run({"--set", "self_critical_learning_rate=3", "--set", "self_critical_epochs=1",
                           "--set", "self_critical_batch_clips=2"},
                          {row<Reinforced<TinyRetrievingGru, RewardsRambling>>("Row")});
  CHECK_THAT(format_json(result.at_pointer("/details/warnings")), ContainsSubstring("was undone"));
  CHECK((saved_weights() == weights));
}

#endif
