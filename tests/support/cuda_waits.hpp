#pragma once

#ifdef VTX_WITH_CUDA
#include <c10/cuda/CUDAFunctions.h>
#endif

namespace vtx::test {

/// While it is on, LibTorch throws wherever it would make the host wait for a CUDA stream.
inline void forbid_cuda_waits([[maybe_unused]] bool on) {
#ifdef VTX_WITH_CUDA
  using c10::cuda::SyncDebugMode;
  c10::cuda::warning_state().set_sync_debug_mode(on ? SyncDebugMode::L_ERROR : SyncDebugMode::L_DISABLED);
#endif
}

}  // namespace vtx::test
