#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include <vtx/search/indexer.hpp>
#include <vtx/search/searcher.hpp>

#include "support/retrieval.hpp"

namespace vtx::test {

/// A folder of videos and its index, under the sample X-CLIP model unless another is given.
struct Collection {
  TemporaryFolder scratch;
  Path videos = scratch / "videos";
  IndexSettings settings{IndexModel::named(fixture("formats/retriever-1"))};
  std::shared_ptr<const RetrievalModel> model = settings.model.load({});
  IndexFile index = IndexFile::create(scratch / "index.vtx", settings);

  Path add(const Path& name, int colour, int seconds = 2) const {
    write_colour_clip(scratch / "clip.mp4", colour, seconds);
    return scratch.write("videos" / name, read_bytes(scratch / "clip.mp4"));
  }

  IndexingReport update(std::vector<Path> folders = {}, const IndexingOptions& options = {}) {
    if (folders.empty()) folders = {videos};
    return update_index(index, FolderListing(folders), [this] { return model; }, options);
  }

  Searcher searcher() const { return {IndexFile::open(index.path()), model}; }

  /// Of all that a search can find.
  std::set<std::string> names() const {
    std::set<std::string> all;
    for (const Hit& hit : searcher().find("merah", {.top = 1000}))
      all.insert(hit.moment.video.path.lexically_relative(scratch / "videos"));
    return all;
  }
};

}  // namespace vtx::test
