#include <algorithm>
#include <system_error>

#include <vtx/data/video_files.hpp>
#include <vtx/search/file_stamp.hpp>
#include <vtx/search/folder_listing.hpp>

namespace vtx {

VTX_INLINE FolderListing::FolderListing(std::span<const Path> folders) {
  for (const Path& given : folders) {
    if (given.empty()) throw UsageError("a folder's name is empty");
    std::error_code unresolved;
    Path folder = weakly_canonical(absolute(given), unresolved);
    if (unresolved) folder = absolute(given).lexically_normal();
    if (!folder.has_filename()) folder = folder.parent_path();
    folders_.push_back(folder);

    Problems problems;
    const auto found =
        is_regular_file(folder, unresolved) ? std::vector{folder} : find_videos(folder, problems);
    for (const Path& video : found) inhabited_.insert(video.parent_path());
    videos_.insert(found.begin(), found.end());
    if (found.empty()) barren_.push_back(folder);
    if (found.empty() && problems.empty()) problems.add(std::format("{} holds no videos", folder.string()));
    std::ranges::move(problems.list(), std::back_inserter(problems_));
  }
}

VTX_INLINE bool FolderListing::lies_within(const Path& path, std::span<const Path> folders) {
  return std::ranges::any_of(
      folders, [&](const Path& folder) { return std::ranges::mismatch(folder, path).in1 == folder.end(); });
}

VTX_INLINE bool FolderListing::shows_deleted(const Path& video, std::int64_t folder_inode) const {
  const Path folder = video.parent_path();
  std::error_code unknown;
  return !lies_within(video, barren_) && (inhabited_.contains(folder) || inode_of(folder) == folder_inode) &&
         status(video, unknown).type() == std::filesystem::file_type::not_found;
}

}  // namespace vtx
