#include <atomic>
#include <latch>
#include <thread>

#include <boost/scope/scope_exit.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/core/error.hpp>
#include <vtx/core/parallel.hpp>

using Catch::Matchers::StartsWith;
using namespace vtx;

TEST_CASE("parallel_for visits each index once, on as many threads as are allowed") {
  const boost::scope::scope_exit restore([before = thread_count()] { set_thread_count(before); });
  for (const int threads : {1, 3}) {
    set_thread_count(threads);
    std::vector<std::atomic<int>> visits(100);
    std::latch all_running(threads);
    std::atomic<int> moved_threads = 0;
    parallel_for(visits.size(), [&](std::size_t index) {
      if (std::cmp_less(index, threads)) all_running.arrive_and_wait();
      ++visits[index];
      parallel_for(2, [&, outer = std::this_thread::get_id()](std::size_t) {
        moved_threads += static_cast<int>(std::this_thread::get_id() != outer);
      });
    });
    CHECK(std::ranges::all_of(visits, [](const auto& times) { return times == 1; }));
    CHECK(moved_threads == 0);
    CHECK_NOTHROW(parallel_for(0, [](std::size_t) { throw Error("called"); }));
  }
  CHECK_THROWS_AS(set_thread_count(0), UsageError);
}

TEST_CASE("An exception stops parallel_for and reaches the caller") {
  std::atomic<int> calls = 0;
  const auto fail = [&](std::size_t) { throw Error("call {}", ++calls); };
  CHECK_THROWS_WITH(parallel_for(100'000, fail), StartsWith("call "));
  CHECK(calls <= thread_count());
}

TEST_CASE("Problems from any thread are all reported at once") {
  Problems problems;
  CHECK_NOTHROW(problems.throw_if_any("data"));
  problems.add("{a} is empty");
  CHECK_THROWS_WITH(problems.throw_if_any("data", "Fix it."), "data has 1 problem:\n  {a} is empty\nFix it.");
  parallel_for(500, [&](std::size_t) { problems.add("b"); });
  CHECK_THROWS_WITH(problems.throw_if_any("data"), StartsWith("data has 501 problems:"));
}
