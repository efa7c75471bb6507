#pragma once

#include <cstddef>
#include <limits>
#include <span>

#include <vtx/core/config.hpp>
#include <vtx/report/stored_run.hpp>

namespace vtx {

struct ReportOptions {
  std::size_t examples = 4;  ///< test clips in each figure
  /// The time that decoding thumbnails may take. With 0 the report holds no frame of any video.
  double pictures_s = std::numeric_limits<double>::infinity();
};

/// The extension chooses what is written: .html is one self-contained page with everything, .md and .tex have
/// the tables, and .csv has every row's metrics in full precision.
void write_report(const Path& path, std::span<const StoredRun> runs, const ReportOptions& options = {});

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/report/impl/run_report.ipp>
#endif
