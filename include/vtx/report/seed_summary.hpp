#pragma once

#include <cstdint>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/report/results.hpp>

namespace vtx {

/// One row's results under the seeds from `first_seed` on, as one result. Its metrics are the means, and its
/// model and details are the first seed's. The details gain "margins", half the width of each mean's 95%
/// confidence interval, and "seeds": each one's metrics and, after the first, details.
RowResult summarise_seeds(std::vector<RowResult> results, std::uint64_t first_seed);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/report/impl/seed_summary.ipp>
#endif
