#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include <vtx/core/config.hpp>
#include <vtx/core/json.hpp>

namespace vtx {

using Path = std::filesystem::path;

inline constexpr std::size_t max_text_bytes = std::size_t{2} << 30U;

/// A whole file or pipe, up to `max_text_bytes`.
std::string read_bytes(const Path& path);

/// UTF-8 text without its byte-order mark. Any other encoding is an error that names the line.
std::string read_text(const Path& path);

Json read_json(const Path& path);

/// `synced` survives a power cut. `cached` skips the wait for the disk, for what can be made again.
enum class Durability { synced, cached };

/// Creates the folders, writes beside `path` and renames, so that a reader finds the old file or the whole
/// new one, whatever interrupts the writer.
void write_atomically(const Path& path, std::span<const std::string_view> parts,
                      Durability durability = Durability::synced);
void write_atomically(const Path& path, std::string_view bytes, Durability durability = Durability::synced);
void write_json(const Path& path, const Json& value);

/// A file mapped read-only. Copies share the mapping.
class MappedFile {
 public:
  explicit MappedFile(const Path& path);
  std::string_view bytes() const { return {data_.get(), size_}; }

 private:
  std::shared_ptr<const char> data_;
  std::size_t size_ = 0;
};

/// Holds flock() on `path`, which it creates, waiting for other processes to release it.
class FileLock {
 public:
  explicit FileLock(const Path& path);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

 private:
  int descriptor_;
};

/// An environment variable; empty if it is not set.
std::string environment_variable(const char* name);

/// XDG_CACHE_HOME, else ~/.cache.
Path user_cache_folder();

/// VTX_CACHE, else `vtx` in the user's cache folder.
Path cache_folder();

/// Changes when the file's content may have: its real path, size, inode and change times.
std::string file_identity(const Path& path);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/io/impl/files.ipp>
#endif
