#include <vtx/cluster/mpi.hpp>
#include <vtx/core/error.hpp>

#ifdef VTX_WITH_MPI

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <numeric>
#include <thread>
#include <utility>

#include <dlfcn.h>
#include <mpi.h>
#include <sched.h>

#include <vtx/core/parallel.hpp>
#include <vtx/core/progress.hpp>

// The library is opened at the first call. Linked, it would add a tenth of a second to every program's start
// and take over SIGHUP, launcher or none. Open MPI's constants are addresses in it, so they are looked up
// too.
#define VTX_MPI(function) reinterpret_cast<decltype(&(function))>(detail::symbol(#function))
#pragma push_macro("OMPI_PREDEFINED_GLOBAL")
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global) static_cast<type>(detail::symbol(#global))

namespace vtx::mpi {
namespace detail {

VTX_INLINE void* symbol(const char* name) {
  static void* const library = dlopen(VTX_MPI_LIBRARY, RTLD_LAZY | RTLD_GLOBAL);
  void* found = library == nullptr ? nullptr : dlsym(library, name);
  if (found == nullptr) throw Error("cannot load MPI: {}", dlerror());
  return found;
}

// Of its own, so that a failed rank's wait cannot be mistaken for a call that the others are in.
inline constinit MPI_Comm failures{};

// MPI counts in an int.
template <class T, class Call>
void in_pieces(std::span<T> values, Call call) {
  constexpr std::size_t most = (1U << 30U) / sizeof(T);
  for (std::size_t first = 0; first < values.size(); first += most)
    call(&values[first], static_cast<int>(std::min(most, values.size() - first)));
}

template <class T>
void sum_as(std::span<T> values, MPI_Datatype type) {
  in_pieces(values, [&](T* piece, int count) {
    VTX_MPI(MPI_Allreduce)(MPI_IN_PLACE, piece, count, type, MPI_SUM, MPI_COMM_WORLD);
  });
}

VTX_INLINE World start() {
  int provided = 0;  // autograd runs a GPU's backward pass on another thread
  VTX_MPI(MPI_Init_thread)(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
  std::atexit([] { VTX_MPI(MPI_Finalize)(); });
  VTX_MPI(MPI_Comm_dup)(MPI_COMM_WORLD, &failures);
  World world;
  VTX_MPI(MPI_Comm_rank)(MPI_COMM_WORLD, &world.rank);
  VTX_MPI(MPI_Comm_size)(MPI_COMM_WORLD, &world.ranks);

  MPI_Comm machine{};
  int local_rank = 0, local_ranks = 0;
  VTX_MPI(MPI_Comm_split_type)(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, world.rank, MPI_INFO_NULL, &machine);
  VTX_MPI(MPI_Comm_rank)(machine, &local_rank);
  VTX_MPI(MPI_Comm_size)(machine, &local_ranks);
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  VTX_MPI(MPI_Allreduce)(MPI_IN_PLACE, &allowed, sizeof allowed, MPI_BYTE, MPI_BOR, machine);
  VTX_MPI(MPI_Comm_free)(&machine);
  world.first_on_machine = local_rank == 0;
  world.processors = std::clamp(CPU_COUNT(&allowed) / local_ranks, 1, thread_count());
  return world;
}

}  // namespace detail

VTX_INLINE const World& join() {
  static const World world = detail::start();
  return world;
}

VTX_INLINE bool all_fail(double patience_s) {
  MPI_Request request{};
  VTX_MPI(MPI_Ibarrier)(detail::failures, &request);
  int done = 0;
  for (const Stopwatch watch; done == 0 && watch.seconds() < patience_s;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    VTX_MPI(MPI_Test)(&request, &done, MPI_STATUS_IGNORE);
  }
  return done != 0;
}

VTX_INLINE void abort() {
  VTX_MPI(MPI_Abort)(MPI_COMM_WORLD, 1);
  std::_Exit(1);
}

VTX_INLINE void sum(std::span<float> values) { detail::sum_as(values, MPI_FLOAT); }
VTX_INLINE void sum(std::span<double> values) { detail::sum_as(values, MPI_DOUBLE); }

VTX_INLINE void broadcast(std::span<std::byte> bytes) {
  detail::in_pieces(bytes, [](std::byte* piece, int count) {
    VTX_MPI(MPI_Bcast)(piece, count, MPI_BYTE, 0, MPI_COMM_WORLD);
  });
}

VTX_INLINE std::vector<std::int64_t> starts_of(std::int64_t own_count) {
  std::vector<std::int64_t> starts(join().ranks + 1);
  VTX_MPI(MPI_Allgather)(&own_count, 1, MPI_INT64_T, &starts[1], 1, MPI_INT64_T, MPI_COMM_WORLD);
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return starts;
}

VTX_INLINE void complete(void* rows, std::size_t row_bytes, std::span<const std::int64_t> starts) {
  if (starts.back() == 0 || row_bytes == 0) return;
  if (!std::in_range<int>(starts.back()) || !std::in_range<int>(row_bytes))
    throw Error("{} rows of {} bytes are more than MPI can gather", starts.back(), row_bytes);
  const std::vector<int> places(starts.begin(), starts.end());
  std::vector<int> counts(places.size());
  std::adjacent_difference(places.begin(), places.end(), counts.begin());
  MPI_Datatype row{};
  VTX_MPI(MPI_Type_contiguous)(static_cast<int>(row_bytes), MPI_BYTE, &row);
  VTX_MPI(MPI_Type_commit)(&row);
  VTX_MPI(MPI_Allgatherv)(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, rows, &counts[1], places.data(), row,
                          MPI_COMM_WORLD);
  VTX_MPI(MPI_Type_free)(&row);
}

}  // namespace vtx::mpi

#pragma pop_macro("OMPI_PREDEFINED_GLOBAL")
#undef VTX_MPI

#else

#include <cstdlib>

// Nothing gets past `join`.
namespace vtx::mpi {

VTX_INLINE const World& join() { throw_missing_component("MPI", "Running as several ranks"); }
VTX_INLINE bool all_fail(double /*patience_s*/) { abort(); }
VTX_INLINE void abort() { std::abort(); }
VTX_INLINE void sum(std::span<float> /*values*/) { abort(); }
VTX_INLINE void sum(std::span<double> /*values*/) { abort(); }
VTX_INLINE void broadcast(std::span<std::byte> /*bytes*/) { abort(); }
VTX_INLINE std::vector<std::int64_t> starts_of(std::int64_t /*own_count*/) { abort(); }
VTX_INLINE void complete(void* /*rows*/, std::size_t /*row_bytes*/,
                         std::span<const std::int64_t> /*starts*/) {
  abort();
}

}  // namespace vtx::mpi

#endif
