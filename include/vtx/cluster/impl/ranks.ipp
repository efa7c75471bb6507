#include <algorithm>
#include <cstdio>
#include <iostream>
#include <utility>

#include <boost/scope/scope_exit.hpp>

#include <vtx/cluster/mpi.hpp>
#include <vtx/cluster/ranks.hpp>
#include <vtx/core/launch.hpp>
#include <vtx/core/parallel.hpp>
#include <vtx/core/progress.hpp>

namespace vtx {
namespace detail {

inline constinit thread_local bool works_with_ranks = false;

VTX_INLINE void join_ranks() {
  const mpi::World& world = mpi::join();
  if (world.ranks != launch().ranks) {
    throw Error("the launcher started {} ranks, but MPI joined {}; use Open MPI's mpirun, or srun --mpi=pmix",
                launch().ranks, world.ranks);
  }
  set_thread_count(world.processors);
  if (world.rank == 0) return;
  // The descriptor of stderr stays open, for what MPI or a crash has to say.
  if (std::freopen("/dev/null", "w", stdout) == nullptr) throw Error("cannot open /dev/null");
  std::cerr.setstate(std::ios::badbit);
}

// Returns only if all ranks fail alike. The others may be waiting for this one, so it cannot just exit.
VTX_INLINE void settle_failure(const std::string& message) {
  constexpr double patience_s = 3;
  if (mpi::all_fail(patience_s) && on_all_ranks(message == from_first_rank([&] { return message; }))) return;
  std::cerr.clear();
  note("error: rank {}: {}", this_rank(), message);
  mpi::abort();
}

}  // namespace detail

VTX_INLINE void run_on_ranks(const std::function<void()>& work) {
  if (launch().ranks == 1 || detail::works_with_ranks) return work();
  detail::join_ranks();
  detail::works_with_ranks = true;
  const boost::scope::scope_exit part([] { detail::works_with_ranks = false; });
  try {
    work();
  } catch (const std::exception& failure) {
    detail::settle_failure(failure.what());
    throw;
  }
}

VTX_INLINE int this_rank() { return detail::works_with_ranks ? mpi::join().rank : 0; }
VTX_INLINE int rank_count() { return detail::works_with_ranks ? mpi::join().ranks : 1; }
VTX_INLINE bool is_first_on_machine() { return !detail::works_with_ranks || mpi::join().first_on_machine; }

VTX_INLINE Alone::Alone() : was_together_(std::exchange(detail::works_with_ranks, false)) {}
VTX_INLINE Alone::~Alone() { detail::works_with_ranks = was_together_; }

VTX_INLINE std::string from_first_rank(const std::function<std::string()>& work) {
  std::vector<std::string> own;
  if (is_first_rank()) {
    const Alone alone;
    own.push_back(work());
  }
  return gather_texts(std::move(own)).front();
}

VTX_INLINE double sum_over_ranks(double own) {
  if (rank_count() > 1) mpi::sum({&own, 1});
  return own;
}

VTX_INLINE std::vector<std::string> gather_texts(std::vector<std::string> own) {
  if (rank_count() == 1) return own;
  const auto gather = []<class List>(const List& part) {
    const auto starts = mpi::starts_of(std::ssize(part));
    List all(starts.back(), {});
    std::ranges::copy(part, all.begin() + starts[this_rank()]);
    mpi::complete(all.data(), sizeof all[0], starts);
    return all;
  };
  std::string letters;
  std::vector<std::size_t> lengths;
  for (const std::string& text : own) {
    letters += text;
    lengths.push_back(text.size());
  }
  letters = gather(letters);
  std::vector<std::string> texts;
  for (std::size_t start = 0; const std::size_t length : gather(lengths)) {
    texts.push_back(letters.substr(start, length));
    start += length;
  }
  return texts;
}

VTX_INLINE void gather_problems(const Problems& own, Problems& problems) {
  std::vector<std::string> all = gather_texts(own.list());
  std::ranges::sort(all);
  for (const std::string& message : all) problems.collect([&] { throw Error("{}", message); });
}

VTX_INLINE Share share_of(std::int64_t count, int rank, int ranks, std::int64_t unit) {
  const std::int64_t units = (count + unit - 1) / unit;
  // Rounding up gives the first rank, whose progress is shown, one of the larger parts.
  const auto start = [&](int number) { return std::min(count, (units * number + ranks - 1) / ranks * unit); };
  return {start(rank), start(rank + 1)};
}

}  // namespace vtx
