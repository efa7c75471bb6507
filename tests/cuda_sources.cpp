// All that only a build with CUDA compiles. It is not linked.
#include <vtx/cluster/impl/nccl.ipp>
#include <vtx/kernels/impl/replay.ipp>

#include "support/cuda_waits.hpp"
