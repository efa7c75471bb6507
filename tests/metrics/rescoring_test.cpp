#include <cmath>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <xtensor/core/xmath.hpp>
#include <xtensor/misc/xmanipulation.hpp>

#include <vtx/metrics/recall_at.hpp>
#include <vtx/metrics/rescoring.hpp>

using namespace vtx;

static_assert(!Rescoring<RecallAt<1>> && DualSoftmax::transductive && !QbNorm<>::transductive);

TEST_CASE("Dual softmax weights each logit by its share among the candidate's queries") {
  const float log3 = std::log(3.0F);
  const ScoreMatrix logits{{1 + log3, 2}, {1, 2}};  // column shares: 3/4 and 1/4; a half each
  const ScoreMatrix expected{{0.75F * (1 + log3), 1}, {0.25F, 1}};
  const RescoringInputs inputs{.logit_scale = 10};
  CHECK(xt::allclose(DualSoftmax::rescore(logits / 10, Direction::text_to_video, inputs), expected));
  CHECK(xt::allclose(DualSoftmax::rescore(xt::transpose(logits) / 10, Direction::video_to_text, inputs),
                     xt::transpose(expected)));
  CHECK(xt::allclose(DualSoftmax::rescore({{1000}, {-1000}}, Direction::text_to_video, {}),
                     ScoreMatrix{{1000}, {0}}));
}

TEST_CASE("QB-Norm changes only the queries whose best video is a hub, and reads its bank in pieces") {
  // Every bank caption is the same, so log Σ exp(βB) = βB + log(size).
  const ScoreMatrix caption{{0.8F, 0.2F}}, scores{{0.6F, 0.5F}, {0.3F, 0.4F}};
  std::int64_t read = 0, largest = 0;
  const RescoringInputs inputs{.bank_size = 1300, .bank = [&](std::int64_t first, std::int64_t last) {
                                 CHECK(first == std::exchange(read, last % 1300));
                                 largest = std::max(largest, last - first);
                                 return ScoreMatrix(xt::repeat(caption, last - first, 0));
                               }};
  const float log_size = std::log(1300.0F);
  CHECK(xt::allclose(QbNorm<>::rescore(scores, Direction::text_to_video, inputs),
                     ScoreMatrix{{-4 - log_size, 6 - log_size}, {0.3F, 0.4F}}));
  CHECK(xt::allclose(QbNorm<2000.0>::rescore(scores, Direction::text_to_video, inputs),
                     ScoreMatrix{{-400 - log_size, 600 - log_size}, {0.3F, 0.4F}}));
  CHECK(QbNorm<>::rescore(scores, Direction::video_to_text, inputs) == scores);
  CHECK(largest == 512);

  using Catch::Matchers::ContainsSubstring;
  CHECK_THROWS_WITH(normalise_by_query_bank(scores, 20, {}), ContainsSubstring("needs a bank"));
  CHECK_THROWS_WITH(normalise_by_query_bank({{1, 2, 3}}, 20, inputs), ContainsSubstring("not 512 by 3"));
}
