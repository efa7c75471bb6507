#include <vtx/cluster/nccl.hpp>

#ifdef VTX_WITH_NCCL

#include <c10/core/DeviceGuard.h>
#include <c10/cuda/CUDAStream.h>
#include <nccl.h>

#include <vtx/cluster/mpi.hpp>
#include <vtx/core/error.hpp>
#include <vtx/core/progress.hpp>

namespace vtx::nccl {
namespace detail {

VTX_INLINE void check(ncclResult_t result) {
  if (result != ncclSuccess)
    throw Error("NCCL failed: {}; NCCL_DEBUG=WARN says more", ncclGetErrorString(result));
}

// Of the GPU that is current at the first call. Null if NCCL refuses, as it does two ranks on one GPU.
VTX_INLINE ncclComm_t communicator() {
  static auto* const joined = [] {
    const mpi::World& world = mpi::join();
    ncclUniqueId id{};
    if (world.rank == 0) check(ncclGetUniqueId(&id));
    mpi::broadcast(std::as_writable_bytes(std::span(&id, 1)));
    ncclComm_t made = nullptr;
    double refusals = ncclCommInitRank(&made, world.ranks, id, world.rank) == ncclSuccess ? 0 : 1;
    mpi::sum({&refusals, 1});
    if (refusals == 0) return made;
    note("warning: NCCL cannot join these GPUs, so tensors go through the host; NCCL_DEBUG=WARN says why");
    return ncclComm_t{};
  }();
  return joined;
}

}  // namespace detail

VTX_INLINE bool sum(const at::Tensor& floats) {
  const c10::DeviceGuard device(floats.device());
  ncclComm_t ranks = detail::communicator();
  if (ranks == nullptr) return false;
  auto* values = floats.data_ptr<float>();
  detail::check(ncclAllReduce(values, values, floats.numel(), ncclFloat, ncclSum, ranks,
                              c10::cuda::getCurrentCUDAStream()));
  return true;
}

// NCCL gathers only equal parts. A group of broadcasts runs as one operation.
VTX_INLINE bool complete(const at::Tensor& rows, std::span<const std::int64_t> starts) {
  const c10::DeviceGuard device(rows.device());
  ncclComm_t ranks = detail::communicator();
  if (ranks == nullptr) return false;
  detail::check(ncclGroupStart());
  for (int rank = 0; rank + 1 < std::ssize(starts); ++rank) {
    const at::Tensor part = rows.slice(0, starts[rank], starts[rank + 1]);
    if (part.numel() == 0) continue;
    detail::check(ncclBroadcast(part.data_ptr(), part.data_ptr(), part.nbytes(), ncclChar, rank, ranks,
                                c10::cuda::getCurrentCUDAStream()));
  }
  detail::check(ncclGroupEnd());
  return true;
}

}  // namespace vtx::nccl

#else

namespace vtx::nccl {

VTX_INLINE bool sum(const at::Tensor& /*floats*/) { return false; }
VTX_INLINE bool complete(const at::Tensor& /*rows*/, std::span<const std::int64_t> /*starts*/) {
  return false;
}

}  // namespace vtx::nccl

#endif
