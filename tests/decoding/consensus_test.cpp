#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/decoding/consensus.hpp>

#include "support/captioners.hpp"

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinAbs;
using namespace vtx;

namespace {

const CaptionLists animal_captions{
    {"a dog runs fast", "a dog runs"}, {"a cat sleeps"}, {"birds sing", "birds sing", "birds sing"}};

}  // namespace

TEST_CASE("Mutual similarity is the mean CIDEr-D against each other candidate, duplicates included") {
  const Consensus consensus(animal_captions);
  const std::vector<std::string> candidates{"a cat sleeps", "a dog runs", "a dog runs fast", "a dog runs"};
  const ReferenceIds words = words_and_end(CaptionLists{candidates});
  const DocumentFrequencies frequencies(words_and_end(animal_captions));
  const std::vector<double> scores = consensus.mutual_similarity(candidates);
  for (std::size_t own = 0; own < candidates.size(); ++own) {
    ReferenceIds others = words;
    others[0].erase(others[0].begin() + own);
    CHECK_THAT(scores[own],
               WithinAbs(CiderReward(others, {.frequencies = frequencies})(0, words[0][own]), 1e-12));
  }
  CHECK(std::ranges::max_element(scores) - scores.begin() == 1);
  CHECK(consensus.mutual_similarity(std::span(candidates).first(1)) == std::vector{0.0});
}

TEST_CASE("Similarity to a corpus follows the clips' signed weights, and discounts what few captions say") {
  const Consensus consensus(animal_captions);
  const auto score = [&](const std::string& caption, const std::vector<float>& weights) {
    return consensus.corpus_similarity(std::vector{caption}, weights).at(0);
  };
  // Three equal captions of two words and the end have n-grams of three orders in four.
  CHECK_THAT(score("birds sing", {0, 0, 1}), WithinAbs(7.5 * (3 - 0.7) / 3, 1e-6));
  CHECK_THAT(score("birds sing", {1, 1, -2}), WithinAbs(-2 * score("birds sing", {0, 0, 1}), 1e-6));
  CHECK(score("a cat sleeps", {0, 1, 0}) < 3.2);
  CHECK_THROWS_WITH(score("birds sing", {1, 1}), ContainsSubstring("has 3 clips, but 2"));
}

TEST_CASE("Consensus prefers what most of a captioner's sentences say to its likeliest one, in any batch") {
  test::BigramCaptioner captioner({"birds", "sing", "a", "dog", "runs", "fast", "home", "away", "off"}, 2);
  const std::vector<std::string> beliefs{
      "birds sing",     "birds sing", "a dog runs fast", "a dog runs home", "a dog runs away",
      "a dog runs off", "a dog runs", "a dog runs fast", "a dog runs home", "a dog runs away",
      "a dog runs off", "a dog runs", "birds sing"};
  captioner.imitate(0, beliefs);
  captioner.imitate(1, {"birds sing"});
  CHECK_THROWS_WITH(captioner.select_by_consensus({}), ContainsSubstring("needs training captions in 'en'"));
  captioner.corpus["en"] = animal_captions;
  captioner.select_by_consensus({.beams = 1, .samples = 64, .fluency = 0});
  const auto captions = captioner.caption(captioner.all_clips());
  CHECK(captions.at(0).starts_with("a dog runs"));
  CHECK(captions.at(1) == "birds sing");
  CHECK(captioner.caption(captioner.all_clips().select(std::vector<std::int64_t>{1, 1, 1, 1, 0})).back() ==
        captions[0]);

  captioner.select_by_consensus({.beams = 1, .samples = 64, .fluency = 100});
  CHECK(captioner.caption(captioner.all_clips()).at(0) == "birds sing");
}

TEST_CASE("Drawing several captions of a clip equals drawing one of each of its copies") {
  const test::BigramCaptioner captioner({"a", "b", "c"}, 2);
  captioner.imitate(1, {"a b c", "c a", "b"});
  const std::vector<Random> keys{{0}, {1}, {2}, {3}, {4}, {5}};
  const auto draw = [&](const std::vector<std::int64_t>& clips, int count) {
    return to_json(sampling_search(*captioner.network().start(captioner.all_clips().select(clips)),
                                   captioner.rules, keys, {.count = count}));
  };
  CHECK(draw({0, 1}, 3) == draw({0, 0, 0, 1, 1, 1}, 1));
}
