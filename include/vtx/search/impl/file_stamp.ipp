#include <cerrno>
#include <fstream>
#include <system_error>

#include <sys/stat.h>

#include <vtx/core/error.hpp>
#include <vtx/io/hash.hpp>
#include <vtx/search/file_stamp.hpp>

namespace vtx {

VTX_INLINE FileStamp stamp_of(const Path& file) {
  struct stat status{};
  if (stat(file.c_str(), &status) != 0)
    throw Error("cannot read {}: {}", file.string(), std::generic_category().message(errno));
  if (!S_ISREG(status.st_mode)) throw Error("cannot read {}: it is not a regular file", file.string());
  // Unsigned, since a date after 2262 wraps.
  const auto nanoseconds = [](timespec time) {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec);
  };
  return {status.st_size, nanoseconds(status.st_mtim), nanoseconds(status.st_ctim)};
}

VTX_INLINE std::int64_t inode_of(const Path& folder) {
  struct stat status{};
  return stat(folder.c_str(), &status) == 0 ? static_cast<std::int64_t>(status.st_ino) : 0;
}

VTX_INLINE std::string content_fingerprint(const Path& file) {
  std::ifstream stream(file, std::ios::binary);
  std::string block(std::size_t{1} << 20U, '\0'), chain;
  while (stream) {
    stream.read(block.data(), std::ssize(block));
    chain = fingerprint(chain.append(fingerprint(std::string_view(block.data(), stream.gcount()))));
  }
  if (!stream.eof()) throw Error("cannot read {}: {}", file.string(), std::generic_category().message(errno));
  return chain;
}

}  // namespace vtx
