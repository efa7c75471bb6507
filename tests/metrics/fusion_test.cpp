#include <cstdint>
#include <vector>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <xtensor/misc/xmanipulation.hpp>

#include <vtx/core/error.hpp>
#include <vtx/metrics/inverted_rank.hpp>
#include <vtx/metrics/rank_fusion.hpp>

using Catch::Matchers::WithinAbs;
using namespace vtx;

TEST_CASE("Mean inverted rank is taken within each complete set of captions") {
  // Set A is rows 0 and 3, where both videos rank first. Set B is rows 1 and 4, where video 0 ranks second
  // and video 1 ties. Row 2 is in no complete set.
  const ScoreMatrix scores{{5, 0}, {1, 7}, {9, 9}, {2, 3}, {4, 7}};
  const std::vector<std::int64_t> owners{0, 0, 0, 1, 1};
  CHECK_THAT(mean_inverted_rank(scores, owners), WithinAbs((1 + 1 + 0.5 + 0.5) / 4, 1e-12));
  CHECK_THROWS_AS(mean_inverted_rank(scores, {}), Error);
}

TEST_CASE("Rank fusion orders by mean rank, and breaks ties by score") {
  // The ranks sum to 5, 3, 5 and 7. By score alone the first candidate would win.
  const std::vector<ScoreMatrix> models{{{90, 3, 2, 1}}, {{0, 8, 7, 1}}};
  const ScoreMatrix expected{{-1, 0, -2, -3}};
  CHECK(fuse_ranks(models, Direction::text_to_video) == expected);
  const std::vector<ScoreMatrix> turned{xt::transpose(models[0]), xt::transpose(models[1])};
  CHECK(fuse_ranks(turned, Direction::video_to_text) == ScoreMatrix(xt::transpose(expected)));
  CHECK(fuse_ranks(std::vector<ScoreMatrix>{{{2, 2}}}, Direction::text_to_video) == ScoreMatrix{{0, 0}});
  CHECK_THROWS_AS(fuse_ranks(std::vector{models[0], turned[0]}, Direction::text_to_video), Error);
}
