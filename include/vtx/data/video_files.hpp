#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/io/files.hpp>

namespace vtx {

/// Sorted, without hidden entries.
std::vector<std::filesystem::directory_entry> list_folder(const Path& folder);

/// The videos in a folder and its subfolders, sorted, known by their extension in any letter case. Hidden
/// files and folders are skipped. Links are followed, and a broken one is listed so that it gets reported.
std::vector<Path> find_videos(const Path& folder);
/// The same, but a folder that cannot be read goes to `problems`, and the others go on.
std::vector<Path> find_videos(const Path& folder, Problems& problems);

/// Whether `name` ends in the extension of a video or a picture.
bool names_media_file(std::string_view name);

/// The id in a file name or in an id as typed: "./day 1\\a.MP4" gives "day 1/a", Flickr's "x.jpg#0" gives
/// "x".
std::string clip_id(std::string_view name);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/data/impl/video_files.ipp>
#endif
