#pragma once

#include <span>

#include <vtx/core/config.hpp>
#include <vtx/report/stored_run.hpp>

namespace vtx {

/// Paired bootstraps over the test clips, which all `rows` share. A row is compared with its namesake in the
/// earliest run that has one, or else with the first row that has the same metric. The table has no rows if
/// nothing can be compared.
Table significance_table(std::span<const ReportRow> rows);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/report/impl/significance.ipp>
#endif
