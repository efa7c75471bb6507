#pragma once

#include <cstddef>
#include <functional>

#include <vtx/core/config.hpp>

namespace vtx {

/// The threads that vtx may use: by default, the processors that this process may run on.
int thread_count();
void set_thread_count(int threads);

/// Calls `work(0)` to `work(count - 1)`, each thread taking the next index when it is free. The first
/// exception stops the hand-out and is rethrown. A call from inside `work` runs on the calling thread.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/core/impl/parallel.ipp>
#endif
