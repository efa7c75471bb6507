#include <algorithm>
#include <cmath>
#include <set>

#include <catch2/catch_template_test_macros.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/samplers/one_per_second.hpp>
#include <vtx/samplers/tsn.hpp>
#include <vtx/samplers/uniform.hpp>
#include <vtx/samplers/whole_frame_rate.hpp>

using namespace vtx;

namespace {

using FrameIndices = std::vector<std::int64_t>;

Timeline steady_timeline(int count, double rate) {
  Timeline timeline{{}, rate, count / rate};
  for (int frame = 0; frame < count; ++frame) timeline.times_s.push_back(frame / rate);
  return timeline;
}

struct MiddleFrame {
  static constexpr int max_frames = 1;
  static constexpr bool random = false;
  static std::string name() { return "middle"; }
  static FrameIndices pick(const Timeline& timeline, Random) { return {timeline.count() / 2}; }
};
struct PicksTimes : MiddleFrame {
  static std::vector<double> pick(const Timeline&, Random);
};
struct PicksNothing : MiddleFrame {
  static constexpr int max_frames = 0;
};

}  // namespace

TEST_CASE("A frame sampler returns indices and takes at least one frame") {
  STATIC_CHECK(FrameSampler<MiddleFrame>);
  STATIC_CHECK_FALSE(FrameSampler<PicksTimes>);
  STATIC_CHECK_FALSE(FrameSampler<PicksNothing>);
  CHECK(frame_sampling<MiddleFrame>().pick(steady_timeline(9, 3), {0}) == FrameIndices{4});
}

TEMPLATE_TEST_CASE("Every frame sampler keeps the contract, as a type and by name", "", OnePerSecond<12>,
                   OnePerSecond<1>, WholeFrameRate<12>, WholeFrameRate<1>, Uniform<8>, Tsn<8>, Tsn<5>) {
  const FrameSampling named = parse_frame_sampling(TestType::name());
  CHECK(named.name == TestType::name());
  CHECK(named.max_frames == TestType::max_frames);
  CHECK(named.random == TestType::random);
  Random random{7};
  for (std::uint64_t trial = 0; trial < 200; ++trial) {
    const int count = 1 + static_cast<int>(random.below(trial < 50 ? 10 : 900));
    const Timeline timeline = steady_timeline(count, 0.2 * std::pow(600, random.uniform()));
    const FrameIndices picked = TestType::pick(timeline, {trial});
    REQUIRE_FALSE(picked.empty());
    REQUIRE(std::ssize(picked) <= TestType::max_frames);
    REQUIRE(std::ranges::is_sorted(picked));
    REQUIRE((picked.front() >= 0 && picked.back() < count));
    REQUIRE(named.pick(timeline, {TestType::random ? trial : trial + 1}) == picked);
  }
}

TEST_CASE("OnePerSecond takes the frames on display at whole seconds") {
  const auto pick = [](const Timeline& timeline) { return OnePerSecond<12>::pick(timeline, {0}); };
  CHECK(pick(steady_timeline(90, 30)) == FrameIndices{0, 30, 60});
  CHECK(pick(steady_timeline(91, 30)) == FrameIndices{0, 30, 60, 90});
  CHECK(pick(steady_timeline(80, 30000.0 / 1001)) == FrameIndices{0, 29, 59});
  CHECK(pick(steady_timeline(1, 25)) == FrameIndices{0});
  CHECK(pick(steady_timeline(20, 1)) == FrameIndices{0, 1, 3, 5, 6, 8, 10, 12, 13, 15, 17, 19});
  CHECK(pick({{0, 0.1, 2.5, 2.9}, 1, 3.5}) == FrameIndices{0, 1, 1, 3});
  for (const double rounded_step_s : {0.333333, 0.333334}) {
    CHECK(pick(steady_timeline(9, 1 / rounded_step_s)) == FrameIndices{0, 3, 6});
  }
}

TEST_CASE("WholeFrameRate steps by the rate rounded down") {
  CHECK(WholeFrameRate<12>::pick(steady_timeline(88, 29.97), {0}) == FrameIndices{0, 29, 58, 87});
  CHECK(WholeFrameRate<3>::pick(steady_timeline(60, 10), {0}) == FrameIndices{0, 20, 50});
  CHECK(WholeFrameRate<12>::pick(steady_timeline(3, 0.5), {0}) == FrameIndices{0, 1, 2});
}

TEST_CASE("Uniform spans the clip, and repeats the frames of a short one") {
  CHECK(Uniform<8>::pick(steady_timeline(15, 5), {0}) == FrameIndices{0, 1, 3, 5, 7, 9, 11, 13});
  CHECK(Uniform<8>::pick(steady_timeline(3, 5), {0}) == FrameIndices{0, 0, 0, 1, 1, 1, 2, 2});
}

TEST_CASE("Tsn draws every frame of each segment and no other") {
  std::vector<std::set<std::int64_t>> drawn(3);
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const FrameIndices picked = Tsn<3>::pick(steady_timeline(8, 5), {seed});
    for (std::size_t segment = 0; segment < drawn.size(); ++segment) drawn[segment].insert(picked[segment]);
  }
  CHECK(drawn == std::vector<std::set<std::int64_t>>{{0, 1}, {2, 3, 4}, {5, 6, 7}});
  CHECK(Tsn<4>::pick(steady_timeline(2, 5), {0}) == FrameIndices{0, 0, 1, 1});
}

TEST_CASE("An unknown frame sampler's error lists the known ones") {
  CHECK(OnePerSecond<12>::name() == "one-per-second:12");
  for (const char* name : {"", "uniform", "uniform:0", "uniform:8x", "uniform:99999999999", "dense:8"}) {
    CHECK_THROWS_WITH(parse_frame_sampling(name), Catch::Matchers::ContainsSubstring("one-per-second:N"));
  }
}
