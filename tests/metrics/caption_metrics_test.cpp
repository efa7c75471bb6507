#include <cmath>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/metrics/bleu.hpp>
#include <vtx/metrics/cider.hpp>
#include <vtx/metrics/rouge.hpp>
#include <vtx/metrics/ter.hpp>

#include "caption_samples.hpp"
#include "support/files.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace vtx;
using namespace vtx::test;

struct MetricWithoutScore {
  static constexpr std::string_view key = "incomplete";
  MetricWithoutScore(const CaptionReferences&, const CaptionMetricOptions&);
  std::vector<double> statistics(std::size_t, const SplitCaption&) const;
};
static_assert(!CaptionMetric<MetricWithoutScore>);

TEST_CASE("Corpus scores equal pycocoevalcap's and sacreBLEU's") {
  const CaptionMetricSet<Bleu<1>, Bleu<2>, Bleu<3>, Bleu<4>, RougeL, CiderD, Ter> score(
      CaptionReferences{two_clips});
  const JsonObject scores = score(two_hypotheses);
  CHECK_THAT(scores.at("bleu1").as_double(), near(1));
  CHECK_THAT(scores.at("bleu2").as_double(), near(0.925820));
  CHECK_THAT(scores.at("bleu3").as_double(), near(0.555513));
  CHECK_THAT(scores.at("bleu4").as_double(), near(8.694417e-5, 1e-11));
  CHECK_THAT(scores.at("rouge_l").as_double(), near(0.871340));
  CHECK_THAT(scores.at("cider_d").as_double(), near(3.660906));
  CHECK_THAT(scores.at("ter").as_double(), near(0.235294));

  const JsonObject silent = score(Texts{"", ""});
  for (const char* key : {"bleu1", "rouge_l", "cider_d"}) CHECK(silent.at(key).as_double() == 0);
  CHECK_THAT(silent.at("ter").as_double(), near((4 + 3) / 8.5));
  CHECK(score(two_hypotheses) == scores);
}

TEST_CASE("BLEU clips repeats and takes the shorter of two equally near references") {
  CHECK_THAT(pair_score<Bleu<1>>("the the the the", "the cat the"), near(0.5));
  CHECK_THAT(corpus_score<Bleu<1>>({{"a b c d", "a b"}}, {"a b c"}), near(1));
  CHECK_THAT(pair_score<Bleu<1>>("a b c", "a b c d"), near(std::exp(1 - 4.0 / 3)));
  CHECK_THAT(pair_score<Bleu<4>>("a b c", "a b c"), near(0.031623));
}

TEST_CASE("ROUGE-L takes precision and recall from different references") {
  CHECK_THAT(corpus_score<RougeL>({{"a b", "a b c d e f"}}, {"a b c"}), near(1));
}

TEST_CASE("TER counts a shifted block once, ignores case and keeps punctuation") {
  CHECK(pair_score<Ter>("c d a b", "a b c d") == 0.25);
  CHECK(pair_score<Ter>("A dog.", "a dog .") == 2.0 / 3);
  CHECK(pair_score<Ter>("x y z", "a") == 3);
  CHECK(ter_edits(ter_words("a b"), ter_words("")) == 2);
}

TEST_CASE("CIDEr-D is 0 for one clip, unless frequencies were saved from more") {
  const std::string caption = "a man rides a horse";
  CHECK(pair_score<CiderD>(caption, caption) == 0);

  const TemporaryFolder folder;
  const CaptionMetricOptions options{.cider_frequencies = folder / "frequencies.json"};
  DocumentFrequencies(reference_ids(CaptionReferences(two_clips))).save(options.cider_frequencies, "ptb");
  CHECK_THAT(pair_score<CiderD>(caption, caption, options), near(10));
  CHECK_THAT(pair_score<CiderD>("a man rides", "a man rides", options), near(7.5));
  CHECK_THROWS_WITH(DocumentFrequencies::load(options.cider_frequencies, "whitespace"),
                    ContainsSubstring("counted for the vocabulary \"ptb\""));
  CHECK_THROWS_WITH(DocumentFrequencies::load(folder.write("other.json", "{}"), "ptb"),
                    ContainsSubstring("does not hold document frequencies"));
}

TEST_CASE("The CIDEr-D reward counts the end token, ignores padding and survives saving") {
  constexpr WordId end = 9;
  const ReferenceIds references{{{1, 2, 3, 4, 5}}, {{1, 2, 6}, {7, 8}}, {{6, 6, 7}}};
  const CiderReward reward(references, {.end_id = end});
  CHECK_THAT(reward(0, WordIds{1, 2, 3, 4, 5, end, 0, 0}), near(10));
  CHECK(reward(0, WordIds{1, 2, 3, 4, 5}) < 9.5);
  CHECK_THROWS_WITH(reward(3, WordIds{}), ContainsSubstring("no item 3"));

  const TemporaryFolder folder;
  reward.frequencies().save(folder / "saved", "toy");
  const CiderReward alone({references[1]}, {end, DocumentFrequencies::load(folder / "saved", "toy")});
  CHECK(alone(0, WordIds{1, 2, 7, end}) == reward(1, WordIds{1, 2, 7, end}));
}

TEST_CASE("Faulty references and hypotheses are named") {
  CHECK_THROWS_WITH(CaptionReferences({}), ContainsSubstring("no clips"));
  CHECK_THROWS_WITH(CaptionReferences({Texts{"a"}, Texts{"b", " "}}, ptb_splitter, {"one", "two"}),
                    ContainsSubstring("two has an empty reference"));
  CHECK_THROWS_WITH(CaptionReferences({Texts{"a"}, Texts{}}), ContainsSubstring("item 1 has no reference"));
  CHECK_THROWS_WITH(corpus_score<RougeL>(two_clips, {"one"}), ContainsSubstring("each of 2 clips, found 1"));
  CHECK_THROWS_WITH(pair_score<RougeL>(std::string(1001, '%'), "a"), ContainsSubstring("limit of 1000"));
}
