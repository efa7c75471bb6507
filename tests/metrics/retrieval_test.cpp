#include <algorithm>
#include <cmath>
#include <limits>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/core/random.hpp>
#include <vtx/metrics/retrieval.hpp>

using Catch::Matchers::ContainsSubstring;
using namespace vtx;

namespace {

using ScoreMatrix = xt::xtensor<float, 2>;
using Indices = std::vector<std::int64_t>;
using UsualRankMetrics = MetricSet<RecallAt<1, 5, 10>, MedianRank, MeanRank>;

struct ReturnsItsFigure {
  static double add(const Ranks&) { return 0; }
};
static_assert(!RankMetric<ReturnsItsFigure>);

Indices listed_ranks(const Ranks& ranks) { return {ranks.begin(), ranks.end()}; }

/// The answer's place in a sorted list where wrong answers win ties.
std::int64_t place_by_sorting(float answer, const std::vector<float>& wrong) {
  std::vector<std::pair<float, bool>> entries{{-answer, true}};
  for (const float score : wrong) entries.emplace_back(-score, false);
  std::ranges::sort(entries);
  return 1 + (std::ranges::find(entries, true, &std::pair<float, bool>::second) - entries.begin());
}

}  // namespace

TEST_CASE("Tied scores give one rank for each query, and never help") {
  const auto ranks = rank_retrieval({{1, 2, 3}, {5, 5, 4}}, Indices{0, 1});
  CHECK(listed_ranks(ranks.t2v) == Indices{3, 2});
  CHECK(listed_ranks(ranks.v2t) == Indices{2, 1});
  CHECK(ranks.t2v_ties == 1);
  CHECK(ranks.v2t_ties == 0);

  const auto constant = rank_retrieval({{7, 7}, {7, 7}}, Indices{0, 1});
  for (const char* key : {"t2v_r1", "v2t_r1", "v2t_caption_r1"})
    CHECK(UsualRankMetrics::evaluate(constant).at(key) == 0.0);
  CHECK_THAT(describe_queries(constant), ContainsSubstring("2 text and 2 video queries tie"));
}

TEST_CASE("Clips with 1, 2 and 5 captions give eight text and three video queries") {
  const ScoreMatrix scores{{5, 1, 0}, {1, 9, 0}, {2, 9, 1}, {6, 1, 2},
                           {7, 8, 3}, {8, 0, 9}, {0, 1, 4}, {0, 1, 2}};
  const auto ranks = rank_retrieval(scores, Indices{0, 1, 1, 2, 2, 2, 2, 2});
  CHECK(describe_queries(ranks) == "8 text and 3 video queries");
  CHECK(listed_ranks(ranks.t2v) == Indices{1, 1, 1, 2, 3, 1, 1, 1});
  CHECK(listed_ranks(ranks.v2t) == Indices{2, 1, 1});
  CHECK(listed_ranks(ranks.v2t_captions) == Indices{4, 1, 1});
  const JsonObject results = UsualRankMetrics::evaluate(ranks);
  CHECK(results.size() == 15);
  CHECK(results.at("t2v_r1") == 75.0);
  CHECK(results.at("t2v_r5") == 100.0);
  CHECK(results.at("t2v_mean_rank") == 11.0 / 8);
  CHECK(results.at("v2t_median_rank") == 1.0);
  CHECK(results.at("v2t_caption_mean_rank") == 2.0);
}

TEST_CASE("The median of an even number of ranks lies between the middle two") {
  JsonObject results;
  MedianRank::add({9, 1, 2, 5}, "", results);
  CHECK(results.at("median_rank") == 3.5);
}

TEST_CASE("Ranks equal those found by sorting, for texts in any order and many ties") {
  Random random{4};
  for (int trial = 0; trial < 30; ++trial) {
    const auto videos = static_cast<std::int64_t>(1 + random.below(40));
    Indices owners;
    for (std::int64_t video = 0; video < videos; ++video)
      owners.insert(owners.end(), 1 + random.below(4), video);
    random.shuffle(owners);
    auto scores = ScoreMatrix::from_shape({owners.size(), static_cast<std::size_t>(videos)});
    for (float& score : scores.storage()) score = static_cast<float>(random.below(12)) - 6;
    const auto ranks = rank_retrieval(scores, owners);

    for (std::size_t text = 0; text < owners.size(); ++text) {
      std::vector<float> wrong(&scores(text, 0), &scores(text, 0) + videos);
      wrong.erase(wrong.begin() + owners[text]);
      REQUIRE(ranks.t2v(text) == place_by_sorting(scores(text, owners[text]), wrong));
    }
    for (std::int64_t video = 0; video < videos; ++video) {
      std::vector<float> groups(videos, -100), captions;
      for (std::size_t text = 0; text < owners.size(); ++text) {
        groups[owners[text]] = std::max(groups[owners[text]], scores(text, video));
        if (owners[text] != video) captions.push_back(scores(text, video));
      }
      const float answer = groups[video];
      groups.erase(groups.begin() + video);
      REQUIRE(ranks.v2t(video) == place_by_sorting(answer, groups));
      REQUIRE(ranks.v2t_captions(video) == place_by_sorting(answer, captions));
    }
  }
}

TEST_CASE("Scores that cannot be ranked are refused") {
  for (const float bad :
       {std::nanf(""), std::numeric_limits<float>::infinity(), -std::numeric_limits<float>::infinity()}) {
    CHECK_THROWS_WITH(rank_retrieval({{1, 2}, {bad, 1}}, Indices{0, 1}),
                      ContainsSubstring("against video 0"));
  }
  CHECK_THROWS_WITH(rank_retrieval({{1, 2}, {3, 4}}, Indices{0}),
                    ContainsSubstring("2 texts but the videos of 1"));
  CHECK_THROWS_WITH(rank_retrieval({{1, 2}, {3, 4}}, Indices{0, 2}), ContainsSubstring("there are 2 videos"));
  CHECK_THROWS_WITH(rank_retrieval(ScoreMatrix::from_shape({0, 2}), {}), ContainsSubstring("no texts"));
}
