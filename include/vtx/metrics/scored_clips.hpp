#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/data/captions.hpp>
#include <vtx/io/files.hpp>
#include <vtx/media/clip.hpp>
#include <vtx/metrics/caption_metric.hpp>

namespace vtx {

/// A caption file's entries by clip.
struct CaptionFile {
  CaptionFile(Path file, const CaptionOptions& options);

  Path path;
  std::map<std::string, std::vector<Caption>> clips;
};

/// The clips to score, sorted by id, out of references that may cover a whole dataset. Every fault in the
/// ids is reported at once.
class ScoredClips {
 public:
  /// The clips in `id_list` if that is not empty, else those that `system` has, else all.
  ScoredClips(CaptionFile references, const Path& id_list, const std::optional<CaptionFile>& system);

  const std::vector<std::string>& ids() const { return ids_; }
  std::size_t clips_with_references() const { return references_.clips.size(); }
  CaptionReferences references(WordSplitter splitter) const;
  /// Each clip's video, found in `folder` as a dataset's is.
  std::vector<Clip> videos(const Path& folder) const;

  /// One caption for each clip. Those of other clips that have references are left out.
  std::vector<std::string> hypotheses(const CaptionFile& system) const;
  /// The same number of captions for each clip.
  std::vector<std::vector<std::string>> samples(const CaptionFile& system) const;

 private:
  void add_listed(const Path& list);
  std::vector<std::vector<std::string>> texts(const CaptionFile& file) const;
  void check_ids(const CaptionFile& system, Problems& problems) const;

  CaptionFile references_;
  std::vector<std::string> ids_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/metrics/impl/scored_clips.ipp>
#endif
