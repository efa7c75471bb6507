#include <map>
#include <set>

#include <catch2/catch_test_macros.hpp>

#include <vtx/samplers/annotation_schedule.hpp>
#include <vtx/samplers/shuffled_pairs.hpp>

using namespace vtx;

static_assert(!AnnotationSchedule<ShuffledPairs>);

TEST_CASE("The exponential schedule doubles with each teacher phase's length") {
  for (const auto& [epoch, k] : std::map<int, int>{{16, 2}, {31, 2}, {32, 4}, {47, 4}, {48, 8}}) {
    CHECK(Exponential::captions_to_draw(epoch, 16) == k);
  }
  CHECK(Exponential::captions_to_draw(1000, 0) > 0);
}

TEST_CASE("MSVD's 34 professional epochs have the reference's number of updates") {
  const std::vector<std::int64_t> msvd(1200, 40);
  for (const auto& [k, updates] : std::map<int, std::size_t>{{2, 646}, {4, 1292}, {8, 2550}, {16, 5100}}) {
    CHECK(34 * draw_annotations(msvd, k, 128, {0}).size() == updates);
  }
}

TEST_CASE("Each clip comes once, with distinct captions, and with all of them if it has too few") {
  const std::vector<std::int64_t> counts{9, 2, 0, 4, 30};
  const auto batches = draw_annotations(counts, 4, 9, {1});
  REQUIRE(batches.size() == 2);
  std::map<std::int64_t, std::set<std::int64_t>> drawn;
  for (const auto& batch : batches) {
    for (const auto [clip, caption] : batch)
      CHECK((caption < counts[clip] && drawn[clip].insert(caption).second));
  }
  for (std::int64_t clip = 0; clip < 5; ++clip) CHECK(std::ssize(drawn[clip]) == std::min(counts[clip], 4L));
  CHECK((batches == draw_annotations(counts, 4, 9, {1})));
  CHECK((batches != draw_annotations(counts, 4, 9, {2})));
  CHECK(draw_annotations(counts, 16, 9, {1}).size() == 4);
}
