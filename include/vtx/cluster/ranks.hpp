#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include <vtx/core/error.hpp>

// Under a launcher, several processes run the same program and divide its long loops. A function that is
// marked "collective" must be called by all of them, in the same order. Without a launcher there is one rank,
// and every function here still does what it says.
namespace vtx {

/// Runs `work` with the launcher's other ranks. The machine's processors are divided among them, and only the
/// first prints. An error that all ranks meet is thrown on all. One that only some meet is printed by those,
/// and ends the job.
void run_on_ranks(const std::function<void()>& work);

/// Both are about the calling thread: those that `work` starts are alone, as rank 0 of 1.
int this_rank();
int rank_count();
/// The first rank alone reads and writes a run's folder.
inline bool is_first_rank() { return this_rank() == 0; }
/// Ranks that hold the same cache entry leave it to this one to store it.
bool is_first_on_machine();

/// While it lives, this rank works as if there were no others, so collective functions are not.
class Alone {
 public:
  Alone();
  Alone(const Alone&) = delete;
  Alone& operator=(const Alone&) = delete;
  ~Alone();

 private:
  bool was_together_;
};

/// Collective. Runs `work` alone on the first rank, and gives all its result.
std::string from_first_rank(const std::function<std::string()>& work);

/// Collective.
double sum_over_ranks(double own);
inline double mean_over_ranks(double own) { return sum_over_ranks(own) / rank_count(); }
inline bool on_any_rank(bool own) { return sum_over_ranks(own ? 1 : 0) > 0; }
inline bool on_all_ranks(bool own) { return !on_any_rank(!own); }
inline void wait_for_ranks() { sum_over_ranks(0); }

/// Collective. Every rank's texts, the first rank's first.
std::vector<std::string> gather_texts(std::vector<std::string> own);
/// Collective. Adds every rank's `own` to `problems`, in the same order on all.
void gather_problems(const Problems& own, Problems& problems);

/// The numbers from `first` up to `last`.
struct Share {
  std::int64_t first = 0, last = 0;

  std::int64_t size() const { return last - first; }
  template <class Items>
  auto of(const Items& all) const {
    return std::span(all).subspan(first, size());
  }
};

/// Part `rank` of `count` things, which may be empty. Parts follow each other, start at multiples of `unit`
/// and differ by at most one unit.
Share share_of(std::int64_t count, int rank, int ranks, std::int64_t unit = 1);
inline Share own_share(std::int64_t count, std::int64_t unit = 1) {
  return share_of(count, this_rank(), rank_count(), unit);
}

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/cluster/impl/ranks.ipp>
#endif
