#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/core/error.hpp>
#include <vtx/data/sample.hpp>
#include <vtx/data/split.hpp>

namespace vtx::detail {

/// A clip on its way into a dataset.
struct CandidateClip {
  Sample sample;       ///< its path is empty unless exactly one file matches
  std::string video;   ///< the id that all ranges of one file share
  std::string origin;  ///< the file and line of its first caption
  std::vector<std::string> groups = {};
  std::optional<Split> split = {};
  bool present = true;  ///< false if it needs a file and has none
};

std::size_t caption_count(const std::vector<CandidateClip>& clips);

/// Takes an empty validation split (10%) or test split (20%) from the training clips. A video's ranges and a
/// group's videos move together, by a hash of the name: adding videos or translating some moves no others,
/// unless a split would get under half its share.
void fill_empty_splits(std::vector<CandidateClip>& clips, const Path& folder, Problems& problems);

/// Reports groups, and overlapping ranges of a video, that lie in two splits.
void find_leaks(const std::vector<CandidateClip>& clips, Problems& problems);

/// Keeps at most `limit` clips, in the splits' proportions and at least one of each split. A clip that is not
/// present is kept only if its split has no other.
void keep_at_most(std::vector<CandidateClip>& clips, int limit);

}  // namespace vtx::detail

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/data/impl/splitting.ipp>
#endif
