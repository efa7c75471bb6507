#include <array>
#include <map>
#include <set>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>

#include <vtx/core/random.hpp>

using Catch::Matchers::WithinAbs;
using namespace vtx;

TEST_CASE("The empty key gives SplitMix64's published stream for seed 0") {
  Random random(std::initializer_list<std::uint64_t>{});
  CHECK(random.next() == 0xe220a8397b1dcdaf);
  CHECK(random.next() == 0x6e789e6aa1b965f4);
}

TEST_CASE("A stream depends on its whole key, in order, and forking leaves it alone") {
  const Random parent{1};
  std::set<std::uint64_t> first_draws;
  for (Random random : {parent, Random{1, 0}, Random{0, 1}, Random{1, 0, 0}, parent.fork(1),
                        parent.fork("ab"), parent.fork("ba"), Random{2}.fork("ab")}) {
    CHECK(first_draws.insert(random.next()).second);
  }
  CHECK(Random(parent).next() == Random{1}.next());
  CHECK(parent.fork("ab").next() == Random{1}.fork("ab").next());
}

TEST_CASE("Draws have their distributions") {
  constexpr int count = 30'000;  // the tolerances are about four standard errors
  Random random{3};
  double uniform_sum = 0, normal_sum = 0, normal_squares = 0;
  std::map<std::array<int, 3>, int> orders;
  for (int draw = 0; draw < count; ++draw) {
    uniform_sum += random.uniform();
    const double normal = random.normal();
    normal_sum += normal;
    normal_squares += normal * normal;
    std::array items{0, 1, 2};
    random.shuffle(items);
    ++orders[items];
  }
  CHECK_THAT(uniform_sum / count, WithinAbs(0.5, 0.007));
  CHECK_THAT(normal_sum / count, WithinAbs(0, 0.023));
  CHECK_THAT(normal_squares / count, WithinAbs(1, 0.033));
  CHECK(orders.size() == 6);
  for (const auto& [order, times] : orders) CHECK_THAT(times, WithinAbs(count / 6.0, 260));
}
