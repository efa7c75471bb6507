#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/io/files.hpp>

namespace vtx {

/// What some folders and their subfolders hold now. All paths are absolute.
class FolderListing {
 public:
  /// A file among `folders` stands for itself.
  explicit FolderListing(std::span<const Path> folders);

  const std::set<Path>& videos() const { return videos_; }
  /// A line for each folder that cannot be read, and each of the given ones that holds no videos.
  const std::vector<std::string>& problems() const { return problems_; }
  bool all_hold_videos() const { return barren_.empty(); }

  bool covers(const Path& video) const { return lies_within(video, folders_); }

  /// Whether a video is known to be deleted, rather than out of reach. Only its own folder can show that: the
  /// very one that held it, whose inode is given, or one that holds other videos. An empty folder of the same
  /// name may be where a disk was mounted. A given folder that holds no videos at all shows nothing.
  bool shows_deleted(const Path& video, std::int64_t folder_inode) const;

 private:
  static bool lies_within(const Path& path, std::span<const Path> folders);

  std::vector<Path> folders_, barren_;
  std::set<Path> videos_, inhabited_;
  std::vector<std::string> problems_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/search/impl/folder_listing.ipp>
#endif
