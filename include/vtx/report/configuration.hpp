#pragma once

#include <span>

#include <vtx/core/config.hpp>
#include <vtx/report/stored_run.hpp>

// Tables of how runs were set up. One that has nothing to show has no rows.
namespace vtx {

/// The data, commit and options in which the runs differ, with a column for each run.
Table run_differences(std::span<const StoredRun> runs);

/// The settings and towers that differ among the rows that have them, with a column for each row.
Table setting_differences(std::span<const ReportRow> rows);

/// All that a run recorded of itself and of its rows' settings.
Table run_record(const StoredRun& run);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/report/impl/configuration.ipp>
#endif
