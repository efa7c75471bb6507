#pragma once

#include <vtx/data/dataset.hpp>
#include <vtx/nn/tensor_cache.hpp>

namespace vtx {

/// Loads a dataset for a run and adds all its problems. Each video gets a quick check, once for as long as
/// `cache` remembers that it passed. If anything is wrong, all are checked in full, so that the list is
/// complete.
Dataset load_checked_dataset(const DatasetOptions& options, const TensorCache& cache, Problems& problems);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/experiment/impl/preflight.ipp>
#endif
