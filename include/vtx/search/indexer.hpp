#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <vtx/search/folder_listing.hpp>
#include <vtx/search/index_file.hpp>

namespace vtx {

struct IndexingOptions {
  /// Also removes the videos whose folder is gone, which may be a disk that is not mounted.
  bool prune = false;
  /// Reads again the unchanged videos that failed before.
  bool retry = false;
  TensorCache cache = TensorCache::none();
};

/// Each video that was found counts as added, unchanged or failed.
struct IndexingReport {
  std::int64_t added = 0;  ///< new or changed
  std::int64_t unchanged = 0;
  std::int64_t moved = 0;  ///< of the unchanged
  std::int64_t removed = 0;
  std::int64_t unavailable = 0;  ///< kept, since their folder is gone or cannot be read
  std::vector<std::string> failures = {};
};

/// Called once, and only if something has to be embedded.
using ModelLoader = std::function<std::shared_ptr<const RetrievalModel>()>;

/// Makes the index agree with the listed folders, and leaves its other videos alone. It saves every few
/// seconds, and a later call completes what an interrupted one left. One process at a time may call it.
IndexingReport update_index(IndexFile& index, const FolderListing& listing, const ModelLoader& load_model,
                            const IndexingOptions& options = {});

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/search/impl/indexer.ipp>
#endif
