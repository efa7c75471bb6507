#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include <catch2/catch_template_test_macros.hpp>
#include <catch2/catch_test_macros.hpp>

#include <vtx/samplers/batches.hpp>

using namespace vtx;

namespace {

struct ReturnsOneBatch {
  static std::vector<Pair> epoch(std::span<const std::int64_t>, int, Random) { return {}; }
};
static_assert(!BatchSampler<ReturnsOneBatch>);

}  // namespace

TEMPLATE_TEST_CASE("A batch sampler is reproducible and repeats no pair", "", ShuffledPairs, GroupedByClip<1>,
                   GroupedByClip<3>) {
  const std::vector<std::int64_t> counts{1, 2, 5, 0, 9, 4, 4};
  const auto batches = TestType::epoch(counts, 4, Random{1});
  CHECK(batches == TestType::epoch(counts, 4, Random{1}));
  CHECK(batches != TestType::epoch(counts, 4, Random{2}));
  CHECK(batches.size() == TestType::epoch(counts, 4, Random{2}).size());
  std::set<Pair> seen;
  for (const auto& batch : batches) {
    CHECK(!batch.empty());
    for (const Pair& pair : batch) {
      CHECK(seen.insert(pair).second);
      CHECK(pair.caption < counts.at(pair.clip));
    }
  }
  CHECK(TestType::epoch({}, 4, Random{1}).empty());
  CHECK_THROWS_AS(TestType::epoch(counts, 0, Random{1}), Error);
}

TEST_CASE("Shuffled pairs drop a partial batch unless it is the only one") {
  const std::vector<std::int64_t> counts{3, 4};
  const auto batches = ShuffledPairs::epoch(counts, 3, Random{1});
  REQUIRE(batches.size() == 2);
  CHECK(batches.back().size() == 3);
  CHECK(ShuffledPairs::epoch(counts, 64, Random{1}).at(0).size() == 7);
}

TEST_CASE("Grouped batches visit every caption, with distinct clips and adjacent captions") {
  Random random{3};
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<std::int64_t> counts(1 + random.below(20));
    for (auto& count : counts) count = static_cast<std::int64_t>(random.below(14));
    const int batch_size = 1 + static_cast<int>(random.below(8));
    std::set<Pair> seen;
    for (const auto& batch : GroupedByClip<3>::epoch(counts, batch_size, random.fork(trial))) {
      std::map<std::int64_t, int> captions_of;
      for (std::size_t index = 0; index < batch.size(); ++index) {
        const int earlier = captions_of[batch[index].clip]++;
        REQUIRE((earlier == 0 || (earlier < 3 && batch[index - 1].clip == batch[index].clip)));
        seen.insert(batch[index]);
      }
      REQUIRE(std::ssize(captions_of) <= batch_size);
    }
    REQUIRE(std::ssize(seen) == std::reduce(counts.begin(), counts.end()));
  }
}

TEST_CASE("Grouped batches give a clip other negatives at each visit") {
  const auto batches = GroupedByClip<1>::epoch(std::vector<std::int64_t>(200, 10), 8, Random{1});
  CHECK(batches.size() == 250);
  std::set<std::int64_t> met;
  for (const auto& batch : batches) {
    if (std::ranges::count(batch, 0, &Pair::clip) == 0) continue;
    for (const Pair& pair : batch) met.insert(pair.clip);
  }
  CHECK(met.size() > 45);  // of at most 71; a fixed order of dealing gives 8
}
