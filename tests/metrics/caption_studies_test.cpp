#include <cmath>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/metrics/bootstrap.hpp>
#include <vtx/metrics/caption_metrics.hpp>
#include <vtx/metrics/diversity.hpp>
#include <vtx/metrics/embedding_scores.hpp>
#include <vtx/metrics/human_scores.hpp>

#include "caption_samples.hpp"
#include "support/files.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace vtx;
using namespace vtx::test;

TEST_CASE("Diversity equals a NumPy computation, and spans 0 to 1") {
  const Json expected = read_json(fixture("caption_metrics/expected.json"));
  const auto samples = member<std::vector<Texts>>(expected, "references");
  const DocumentFrequencies frequencies(reference_ids(CaptionReferences(samples, whitespace_splitter)));
  const Json found = to_json(caption_diversity(samples, frequencies, whitespace_splitter));
  for (const auto& [key, value] : expected.at("diversity").as_object()) {
    CHECK_THAT(found.at(key).as_double(), near(value.as_double(), 1e-8));
  }

  const auto of = [&](const Texts& captions) { return caption_diversity({&captions, 1}, frequencies); };
  const CaptionDiversity same = of({"w x y z", "w x y z", "w x y z"});
  CHECK_THAT(same.mbleu4, near(1));
  CHECK_THAT(same.self_cider, near(0, 1e-12));
  CHECK(same.div2 == 0.25);
  CHECK_THAT(of({"w x y z", "p q r s"}).self_cider, near(1));
  CHECK(of({"", ""}).self_cider == 0);
  CHECK_THROWS_WITH(of({"alone"}), ContainsSubstring("found 1"));
}

TEST_CASE("The paired bootstrap agrees with the normal approximation") {
  // The differences are 0.1 - 1 and 0.1 + 1 in turn, so their mean has a standard error of 1 / sqrt(400).
  std::vector<double> first;
  std::vector<double> second;
  for (int item = 0; item < 400; ++item) {
    second.push_back(item);  // pairing cancels this spread
    first.push_back(item + 0.101 + (item % 2 == 0 ? 1 : -1));
  }
  const auto system = ItemStatistics::mean_of("score", first);
  const auto baseline = ItemStatistics::mean_of("score", second);
  const PairedDifference result = paired_bootstrap(system, baseline, {.samples = 4000});
  CHECK_THAT(result.difference, near(0.101));
  CHECK_THAT(result.low, near(0.101 - 1.96 * 0.05, 0.01));
  CHECK_THAT(result.high, near(0.101 + 1.96 * 0.05, 0.01));
  CHECK_THAT(result.p_value, near(std::erfc(0.101 / 0.05 / std::sqrt(2)), 0.012));
  CHECK(to_json(paired_bootstrap(system, baseline, {.samples = 4000})) == to_json(result));
  CHECK(paired_bootstrap(system, system).p_value == 1);
  const auto constant = [](double score) { return ItemStatistics::mean_of("score", std::vector(10, score)); };
  CHECK(paired_bootstrap(constant(1), constant(1 - 1e-11)).p_value == 1);
  CHECK_THROWS_WITH(paired_bootstrap(system, ItemStatistics::mean_of("other", first)),
                    ContainsSubstring("cannot pair"));
}

TEST_CASE("A bootstrap sample is scored as a corpus of those items") {
  const auto bleu = CaptionMetricSet<Bleu<3>>(CaptionReferences(two_clips)).statistics(two_hypotheses)[0];
  CHECK(bleu.sample_score(std::vector<std::size_t>{1, 0, 1}) ==
        corpus_score<Bleu<3>>({two_clips[1], two_clips[0], two_clips[1]},
                              {two_hypotheses[1], two_hypotheses[0], two_hypotheses[1]}));
}

TEST_CASE("Leave-one-out keeps duplicates and gives the system the same reduced references") {
  const CaptionMetricSet<RougeL> scorer(CaptionReferences({Texts{"a a", "a a", "b b"}}));
  const JsonObject result = leave_one_out_scores(scorer, Texts{"b b"});
  CHECK(result.at("rounds").as_array().size() == 3);
  CHECK_THAT(result.at("human").at("rouge_l").as_double(), near(2.0 / 3));
  for (const Json& round : result.at("rounds").as_array()) CHECK(round.at("human") == round.at("system"));
  CHECK_FALSE(leave_one_out_scores(scorer).contains("system"));
  CHECK_THROWS_WITH(
      leave_one_out_scores(scorer.with_references(CaptionReferences({Texts{"a"}}, ptb_splitter, {"x"}))),
      ContainsSubstring("x has one"));
}

TEST_CASE("Embedding scores equal values worked by hand") {
  // A caption is the letters x and y, which lie on the axes. Its end token and its whole are their sum.
  ScoringTowers towers{
      .token_ids =
          [](const std::string& text) {
            WordIds ids(text.begin(), text.end());
            ids.push_back(0);
            return ids;
          },
      .embed_captions =
          [](std::span<const std::string> texts) {
            std::vector<EmbeddedCaption> captions;
            for (const std::string& text : texts) {
              xt::xtensor<float, 2> tokens({text.size() + 1, 2}, 0.0F);
              for (std::size_t index = 0; index < text.size(); ++index) {
                tokens(index, text[index] - 'x') = 3;
                tokens(text.size(), text[index] - 'x') += 1;
              }
              captions.push_back({{tokens(text.size(), 0), tokens(text.size(), 1)}, tokens});
            }
            return captions;
          },
      .embed_clips = [](std::span<const Clip>) { return std::vector{xt::xtensor<float, 2>{{5, 0}, {3, 4}}}; },
      .prompt = "y"};
  const CaptionReferences references({Texts{"x", "xy"}});
  const std::vector<Texts> systems{{"y"}, {"x"}};
  const auto statistics = embedding_statistics(references, systems, towers);
  const JsonObject scores = corpus_scores(statistics[0]);
  const auto harmonic = [](double first, double second) { return 2 / (1 / first + 1 / second); };

  const double diagonal = std::sqrt(0.5);
  const double to_video = 1 / std::sqrt(5);  // the video is (2, 1), normalised
  CHECK_THAT(scores.at("embed_sim").as_double(), near(diagonal / 2));
  CHECK_THAT(scores.at("embed_sim_max").as_double(), near(diagonal));
  CHECK_THAT(scores.at("clip_score").as_double(), near(2.5 * to_video));
  CHECK_THAT(scores.at("ref_clip_score").as_double(), near(harmonic(2.5 * to_video, 2 * to_video)));
  const double with_video = (to_video + harmonic(0.8, 0.4)) / 2;
  CHECK_THAT(scores.at("em_score").as_double(), near(with_video));
  // Against "xy", whose tokens weigh 0, ln 1.5 and a third of that.
  const double with_references = (diagonal + harmonic(1, (3 + diagonal) / 4)) / 2;
  CHECK_THAT(scores.at("em_score_ref").as_double(), near((with_video + with_references) / 2));
  CHECK_THAT(corpus_scores(statistics[1]).at("embed_sim_max").as_double(), near(1));

  towers.embed_clips = [](std::span<const Clip>) { return std::vector{xt::xtensor<float, 2>{{1, 2, 3}}}; };
  CHECK_THROWS_WITH(embedding_statistics(references, systems, towers), ContainsSubstring("widths 2 and 3"));
  towers.embed_clips = {};
  CHECK(embedding_statistics(references, systems, towers)[0].size() == 2);
}
