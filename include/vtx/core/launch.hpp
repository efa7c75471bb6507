#pragma once

#include <array>
#include <cstdlib>

namespace vtx {

/// What a launcher told this process. It needs no MPI; cluster/ranks.hpp makes the ranks work together.
struct Launch {
  int rank = 0, ranks = 1;
  int local_rank = 0;  ///< among those on this machine
};

/// From the variables of Open MPI's mpirun, or else of Slurm's srun.
inline Launch launch() {
  const auto number = [](const char* name) {
    const char* value = std::getenv(name);
    return value == nullptr ? 0 : static_cast<int>(std::strtol(value, nullptr, 10));
  };
  constexpr std::array launchers{
      std::array{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"},
      std::array{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID"}};
  for (const auto& [rank, ranks, local_rank] : launchers) {
    if (number(ranks) > 0) return {number(rank), number(ranks), number(local_rank)};
  }
  return {};
}

}  // namespace vtx
