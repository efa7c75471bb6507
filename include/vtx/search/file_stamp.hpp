#pragma once

#include <cstdint>
#include <string>

#include <vtx/core/config.hpp>
#include <vtx/io/files.hpp>

namespace vtx {

/// Differs after any write to a file, and stays when its disk is mounted again.
struct FileStamp {
  std::int64_t bytes = 0, modified_ns = 0, changed_ns = 0;
  bool operator==(const FileStamp&) const = default;
};

/// Throws for what is not a regular file.
FileStamp stamp_of(const Path& file);

/// Tells a folder from another of the same name, as a disk's root from its mount point. 0 if there is none.
std::int64_t inode_of(const Path& folder);

/// A checksum of a file of any size, read in blocks.
std::string content_fingerprint(const Path& file);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/search/impl/file_stamp.ipp>
#endif
