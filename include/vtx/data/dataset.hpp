#pragma once

#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/core/error.hpp>
#include <vtx/data/sample.hpp>
#include <vtx/data/split.hpp>

namespace vtx {

struct DatasetOptions {
  Path folder;
  /// Empty: the only language present, else Indonesian if it is present, else an error that lists them.
  std::string language = {};
  /// At most this many clips in all, chosen reproducibly among those whose video is present.
  std::optional<int> limit = {};
  /// A missing, empty or damaged video is then no problem: it is named on stderr, left out and counted.
  bool skip_damaged = false;
  /// False where features stand in for the videos. None is then checked, and a clip's path may be empty.
  bool needs_videos = true;
  /// Keeps this split alone, and sets nothing aside for the others. A dataset that names no splits is all in
  /// it.
  std::optional<Split> only = {};
};

struct Dataset {
  /// "MSVD", "MSVD-Indonesian" or "MSR-VTT" only for the whole published set on its standard split.
  /// Otherwise the folder's name.
  std::string name;
  std::string language;                       ///< "und" if nothing names it
  std::array<std::vector<Sample>, 3> splits;  ///< each sorted by id
  std::string checksum;                       ///< of ids, times, splits and captions
  std::vector<std::string> missing_videos = {};
  std::size_t skipped_clips = 0;  ///< under `skip_damaged`

  const std::vector<Sample>& operator[](Split split) const { return splits.at(std::to_underlying(split)); }
};

/// Reads MSVD, MSVD-Indonesian, MSR-VTT, or a folder of videos with `captions.<language>.txt` or `.csv`
/// (docs/datasets.md). Opens no video. Faults go to `problems`, so that the caller can add damaged videos and
/// list all at once, and a clip without a usable file is left out. Throws only if there is no caption file to
/// read or an option cannot be met.
Dataset load_dataset(const DatasetOptions& options, Problems& problems);

/// What `Dataset::checksum` holds.
std::string dataset_checksum(const Dataset& dataset);

namespace detail {
/// Adds a problem, or only notes it under `skip_damaged`.
void report_video_fault(const DatasetOptions& options, Problems& problems, std::string fault);
}  // namespace detail

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/data/impl/dataset.ipp>
#endif
