#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/data/split.hpp>
#include <vtx/io/files.hpp>

namespace vtx::detail {

/// In order of preference, where a folder has several for one language.
enum class CaptionSource {
  own,
  own_unnamed,
  msvd_indonesian,
  msvd_english,
  msvd_corpus,
  tgif,
  trecvid,
  msrvtt_parts,
  msrvtt_whole
};

/// Which file in a dataset's folder is what.
struct DatasetFiles {
  std::string language;
  CaptionSource source = CaptionSource::own;
  std::vector<Path> captions;
  std::map<Split, Path> lists;
  std::vector<Path> msrvtt_annotations;  ///< their splits serve translations too
  Path videos;
  bool has_msvd_mapping = false;

  bool is_published_msvd() const {
    return source >= CaptionSource::msvd_indonesian && source <= CaptionSource::msvd_corpus;
  }
};

DatasetFiles find_dataset_files(const Path& folder, const std::string& language);
/// The languages in which the folder has captions.
std::set<std::string> dataset_languages(const Path& folder);

/// Finds a video by its path without the extension, or by any tail of that path.
class VideoIndex {
 public:
  VideoIndex(const Path& folder, bool msvd_aliases);

  /// More than one if `id` is ambiguous. A path from the folder wins over a match in a subfolder.
  std::span<const Path> find(const std::string& id) const;
  /// For an id that matches nothing: advice if a file's name nearly matches, else empty.
  std::string hint_for(const std::string& id) const;
  const std::vector<Path>& all() const { return all_; }

 private:
  std::vector<Path> all_;
  std::unordered_map<std::string, std::vector<Path>> from_folder_, by_tail_;
};

}  // namespace vtx::detail

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/data/impl/dataset_files.ipp>
#endif
