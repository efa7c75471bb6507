#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>
#include <vector>

#include <sched.h>

#include <vtx/core/error.hpp>
#include <vtx/core/parallel.hpp>

namespace vtx {
namespace detail {

VTX_INLINE std::atomic<int>& thread_limit() {
  // hardware_concurrency() counts the whole node, also where a scheduler granted a few of its cores.
  static std::atomic<int> limit = [] {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0
               ? CPU_COUNT(&allowed)
               : std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
  }();
  return limit;
}

}  // namespace detail

VTX_INLINE int thread_count() { return detail::thread_limit(); }

VTX_INLINE void set_thread_count(int threads) {
  if (threads < 1 || threads > 4096) throw UsageError("--threads must be from 1 to 4096, not {}", threads);
  detail::thread_limit() = threads;
}

VTX_INLINE void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work) {
  thread_local bool is_worker = false;
  const auto threads = std::min<std::size_t>(count, is_worker ? 1 : thread_count());
  if (threads <= 1) {
    for (std::size_t index = 0; index < count; ++index) work(index);
    return;
  }
  std::atomic<std::size_t> next = 0;
  std::atomic_flag failed;
  std::exception_ptr failure;
  {
    std::vector<std::jthread> workers(threads);
    for (auto& worker : workers) {
      worker = std::jthread([&] {
        is_worker = true;
        try {
          for (std::size_t index = next++; index < count && !failed.test(); index = next++) work(index);
        } catch (...) {
          if (!failed.test_and_set()) failure = std::current_exception();
        }
      });
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace vtx
