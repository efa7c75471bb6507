#include <cmath>
#include <map>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/decoding/search.hpp>
#include <vtx/nn/weights.hpp>

using namespace vtx;

namespace {

using Tokens = std::vector<std::int64_t>;

// Its logits are a function of the clip and of every token so far, as a transformer's are.
class PrefixDecoder : public StepDecoder {
 public:
  using Rule = std::function<at::Tensor(const Tokens&)>;
  PrefixDecoder(const Tokens& clips, Rule rule) : rule_(std::move(rule)) {
    for (const std::int64_t clip : clips) rows_.push_back({clip});
  }
  at::Tensor first_logits() override {
    std::vector<at::Tensor> logits(rows_.size());
    std::ranges::transform(rows_, logits.begin(), rule_);
    return at::stack(logits);
  }
  at::Tensor next_logits(std::span<const std::int64_t> parents,
                         std::span<const std::int64_t> tokens) override {
    std::vector<Tokens> longer;
    longer.reserve(parents.size());
    for (std::size_t i = 0; i < parents.size(); ++i)
      longer.emplace_back(rows_.at(parents[i])).push_back(tokens[i]);
    rows_ = longer;
    return first_logits();
  }

 private:
  Rule rule_;
  std::vector<Tokens> rows_;
};

// Six tokens, of which the banned 1 and 2 are by far the likeliest.
at::Tensor tempting_logits(const Tokens& prefix) {
  Random key{0};
  for (const std::int64_t token : prefix) key = key.fork(token);
  return random_normal({6}, key) + at::tensor({0.0F, 50.0F, 50.0F, 0.0F, 0.0F, 0.0F});
}

const TokenRules tempted{.end = 0, .banned = {1, 2}, .max_tokens = 6};

}  // namespace

TEST_CASE("A beam finds the caption that greedy search misses") {
  const auto rule = [](const Tokens& prefix) {
    if (prefix.size() == 1) return at::tensor({0.0F, 0.6F, 0.4F}).log();
    return (prefix[1] == 1 ? at::tensor({0.4F, 0.3F, 0.3F}) : at::tensor({0.9F, 0.05F, 0.05F})).log();
  };
  PrefixDecoder one({0}, rule), two({0}, rule);
  const Hypothesis greedy = greedy_search(one, {}).at(0);
  CHECK(greedy.tokens == Tokens({1, 0}));
  CHECK(std::abs(greedy.log_probability - std::log(0.24)) < 1e-6);
  const auto beams = beam_search(two, {}, 2).at(0);
  CHECK(beams.at(0).tokens == Tokens({2, 0}));
  CHECK(std::abs(beams.at(0).score() - std::log(0.36) / 2) < 1e-6);
  CHECK(beams.at(1).tokens == greedy.tokens);
}

TEST_CASE("Beams obey the rules, and a clip gets the same ones alone as in a batch") {
  const int width = GENERATE(1, 3, 5);
  const Tokens clips{7, 8, 9};
  PrefixDecoder batch(clips, tempting_logits);
  const auto together = beam_search(batch, tempted, width);
  for (std::size_t i = 0; i < clips.size(); ++i) {
    PrefixDecoder single({clips[i]}, tempting_logits);
    const auto alone = beam_search(single, tempted, width).at(0);
    REQUIRE(std::ssize(alone) == width);
    CHECK(std::ranges::equal(alone, together[i], {}, &Hypothesis::tokens, &Hypothesis::tokens));
    CHECK(std::ranges::is_sorted(alone, std::greater(), &Hypothesis::score));
    for (const auto& [tokens, log_probability] : alone) {
      CHECK(std::ranges::none_of(tokens, [](auto token) { return token == 1 || token == 2; }));
      CHECK(tokens.front() != tempted.end);
      CHECK((tokens.back() == tempted.end ? tokens.size() <= 6 : tokens.size() == 6));
    }
  }
}

TEST_CASE("A beam wider than the choice finds every caption, and ties go to the lowest id") {
  const auto flat = [](const Tokens& /*prefix*/) { return at::zeros({3}); };
  PrefixDecoder wide({0}, flat), narrow({0}, flat);
  CHECK(beam_search(wide, {.max_tokens = 2}, 50).at(0).size() == 6);
  CHECK(greedy_search(narrow, {.min_tokens = 2}).at(0).tokens == Tokens({1, 1, 0}));
}

TEST_CASE("Samples follow the probabilities, the temperature and top-p") {
  constexpr int draws = 4000;
  std::vector<Random> keys;
  keys.reserve(draws);
  for (int i = 0; i < draws; ++i) keys.push_back(Random{1}.fork(i));
  const auto shares = [&](SamplingOptions options) {
    PrefixDecoder decoder(Tokens(draws),
                          [](const Tokens&) { return at::tensor({9.0F, 9.0F, 0.1F, 0.6F, 0.3F}).log(); });
    std::map<std::int64_t, double> found;
    for (const auto& drawn : sampling_search(decoder, {.banned = {1}, .max_tokens = 1}, keys, options))
      found[drawn.tokens.at(0)] += 1.0 / draws;
    return found;
  };
  CHECK(shares({}).size() == 3);
  CHECK(std::abs(shares({})[3] - 0.6) < 0.03);
  CHECK(std::abs(shares({.temperature = 0.5})[3] - 0.36 / 0.46) < 0.03);
  CHECK(!shares({.top_p = 0.8}).contains(2));
  CHECK(std::abs(shares({.top_p = 0.8})[4] - 1.0 / 3) < 0.03);
  CHECK_THROWS_AS(shares({.temperature = 0}), Error);
}

TEST_CASE("A sample depends on its key and not on the batch") {
  const std::vector keys{Random{1}, Random{2}, Random{3}};
  PrefixDecoder batch({7, 8, 9}, tempting_logits), single({9}, tempting_logits);
  CHECK(sampling_search(batch, tempted, keys).at(2).tokens ==
        sampling_search(single, tempted, std::span(keys).last(1)).at(0).tokens);
}

TEST_CASE("Scores that are not finite stop a search") {
  PrefixDecoder decoder({0}, [](const Tokens&) { return at::tensor({0.0F, 1.0F, NAN}); });
  CHECK_THROWS_WITH(greedy_search(decoder, {}), Catch::Matchers::ContainsSubstring("not finite"));
}
