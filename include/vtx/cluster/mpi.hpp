#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <vtx/core/config.hpp>

// The calls to MPI, on host memory. Every rank makes the same ones in the same order, one thread at a time.
// A fault in any of them ends the job.
namespace vtx::mpi {

struct World {
  int rank = 0, ranks = 1;
  bool first_on_machine = true;
  int processors = 0;  ///< this rank's part of those that the machine's ranks may run on
};

/// Joins the others, once; the process leaves them when it exits.
const World& join();

/// For a rank that has failed: whether all the others do too within `patience_s`.
bool all_fail(double patience_s);
[[noreturn]] void abort();

void sum(std::span<float> values);
void sum(std::span<double> values);
/// From rank 0.
void broadcast(std::span<std::byte> bytes);

/// Where each rank's `own_count` things start when all are laid end to end, and then their total.
std::vector<std::int64_t> starts_of(std::int64_t own_count);
/// Rank r has filled the rows from starts[r] up to starts[r + 1]. Fills the others'.
void complete(void* rows, std::size_t row_bytes, std::span<const std::int64_t> starts);

}  // namespace vtx::mpi

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/cluster/impl/mpi.ipp>
#endif
