#pragma once

#include <optional>
#include <string>

#include <vtx/core/config.hpp>

namespace vtx {

struct SourceCommit {
  std::string name;
  bool dirty = false;  ///< the sources differed from it
};

/// What this program was built from, if its build left a `<program>.commit` beside it (cmake/commit.sh).
/// The first call reads the file.
std::optional<SourceCommit> source_commit();

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/report/impl/source_commit.ipp>
#endif
