#pragma once

#include <string>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/data/dataset_files.hpp>
#include <vtx/data/splitting.hpp>

namespace vtx::detail {

/// Empty unless the clips, sorted by id, are a whole published set on its standard split.
std::string published_name(const std::vector<CandidateClip>& clips, const DatasetFiles& files);

}  // namespace vtx::detail

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/data/impl/published_name.ipp>
#endif
