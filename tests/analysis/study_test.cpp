#include <cmath>

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/analysis/corpus_statistics.hpp>
#include <vtx/analysis/edit_rate.hpp>
#include <vtx/analysis/parts_of_speech.hpp>
#include <vtx/analysis/semantic_distance.hpp>
#include <vtx/core/random.hpp>
#include <vtx/text/punctuation.hpp>

using Catch::Approx;
using namespace vtx;

static_assert(!WordPooling<DistanceRange>);

TEST_CASE("Corpus statistics match a count by hand") {
  const std::vector<Caption> captions{{"a", "A dog, a cat."}, {"a", "a dog"}, {"b", "a dog"}, {"c", "..."}};
  const auto [summary, lengths, counts] = corpus_statistics(captions);
  CHECK(to_json(summary) == to_json(CorpusSummary{4, 3, 3, 8, 3, 1, 2, std::sqrt(2.0), 4}));
  CHECK(lengths == std::vector<std::size_t>{1, 0, 2, 0, 1});
  CHECK(counts == std::vector<WordCount>{{"a", 4}, {"dog", 3}, {"cat", 1}});
  CHECK(corpus_statistics(captions, whitespace_splitter).summary.vocabulary == 6);
  CHECK_THROWS_AS(corpus_statistics({}), Error);
}

TEST_CASE("A detached full stop is no edit once spacing is normalised") {
  const std::vector<Caption> machine{{"a", "Anjing itu lari."}, {"a", "c d a b"}};
  const std::vector<Caption> edited{{"a", "anjing itu lari ."}, {"a", "a b c d"}};
  CHECK(to_json(edit_rate(machine, edited, whitespace_words)) == to_json(EditRate{3.0 / 8, 3, 7, 8, 100}));
  CHECK(to_json(edit_rate(machine, edited, words_and_punctuation)) ==
        to_json(EditRate{1.0 / 8, 1, 8, 8, 50}));
}

TEST_CASE("Tag shares leave out punctuation and merge rare tags") {
  const std::vector<TaggedSentence> treebank(
      5, {{"Budi", "dan", "budi", "budi", "."}, {"PROPN", "CCONJ", "NOUN", "NOUN", "PUNCT"}});
  const std::vector<Caption> captions{{"a", "Budi budi."}};
  const auto tagged = tag_captions(captions, Tagger::train(treebank));
  CHECK(tagged == std::vector<TaggedSentence>{{{"Budi", "budi", "."}, {"NOUN", "NOUN", "PUNCT"}}});

  std::vector shares{tag_shares(treebank), tag_shares(tagged)};
  CHECK(merge_rare_tags(shares, 30) == std::vector<std::string>{"NOUN", "others"});
  CHECK(shares == std::vector<TagShares>{{{"NOUN", 50}, {"others", 50}}, {{"NOUN", 100}, {"others", 0}}});
}

TEST_CASE("Each pooling works component by component") {
  const std::vector<float> first{1, -4}, second{3, -2};
  const std::vector<std::span<const float>> words{first, second};
  CHECK(pool_words<MinOfWords>(words) == std::vector<double>{1, -4});
  CHECK(pool_words<MaxOfWords>(words) == std::vector<double>{3, -2});
  CHECK(pool_words<SumOfWords>(words) == std::vector<double>{4, -6});
  CHECK(pool_words<MeanOfWords>(words) == std::vector<double>{2, -3});
}

TEST_CASE("Semantic distances match a calculation by hand") {
  const WordVectors vectors({"east", "north", "west"}, {{1, 0}, {0, 1}, {-1, 0}});
  const std::vector<DescribedItem> items{{"no direct", "unknown", {"east", "west"}},
                                         {"outside", "West.", {"unknown", "east", "north unknown"}},
                                         {"tie", "east", {"east", "north"}}};
  const auto [measured, summary] = semantic_distances(items, vectors, word_pooler<MeanOfWords>);
  CHECK(to_json(measured.front()) == to_json(ItemDistances{1, 2, {1, 1, 1}, {1, 1.5, 2}, 2, 1}));
  CHECK(to_json(summary) ==
        to_json(DistanceSummary{2, 1, 2, 300.0 / 11, 1, 1, 1, 0.5, 1, 1.5, 0, 50, 50, 200.0 / 3}));
  CHECK(described_words(items) == Words{"east", "north", "unknown", "west"});
  CHECK_THROWS_WITH(semantic_distances(std::span(items).first(1), vectors, word_pooler<MinOfWords>),
                    Catch::Matchers::ContainsSubstring("1 of 3 words have no vector"));
}

TEST_CASE("A held-out caption falls outside at the chance level") {
  constexpr std::size_t count = 5000;
  Random random{1};
  Words words;
  std::vector<Caption> captions(count);
  auto matrix = xt::xtensor<float, 2>::from_shape({count, 8});
  for (float& value : matrix) value = static_cast<float>(random.normal());
  for (std::size_t at = 0; at < count; ++at) {
    captions[at] = {std::to_string(at / 5), words.emplace_back(std::format("w{}", at))};
  }
  const auto items = hold_out_one(captions, 0);
  const auto summary = semantic_distances(items, {words, matrix}, word_pooler<SumOfWords>).summary;
  CHECK(summary.outside_by_chance == Approx(40));
  CHECK(summary.outside_by_max == Approx(40).margin(5));

  const std::vector<Caption> direct{{"7", "first"}, {"7", "second"}, {"absent", "x"}};
  const auto paired = pair_with_direct(captions, direct);
  REQUIRE(paired.size() == 1);
  CHECK(paired[0].direct == "first");
  CHECK(paired[0].translations.size() == 5);
}
