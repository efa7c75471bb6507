#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <random>
#include <system_error>

#include <boost/locale/utf.hpp>
#include <boost/scope/scope_fail.hpp>
#include <boost/scope/unique_fd.hpp>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <vtx/core/error.hpp>
#include <vtx/core/progress.hpp>
#include <vtx/io/files.hpp>

namespace vtx {
namespace detail {

[[noreturn]] VTX_INLINE void throw_file_error(std::string_view action, const Path& path, int code = errno) {
  throw Error("cannot {} {}: {}", action, path.string(), std::generic_category().message(code));
}

VTX_INLINE boost::scope::unique_fd open_for_reading(const Path& path, struct stat& status) {
  boost::scope::unique_fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file || fstat(file.get(), &status) != 0) throw_file_error("read", path);
  if (S_ISDIR(status.st_mode)) throw_file_error("read", path, EISDIR);
  return file;
}

VTX_INLINE void create_parent_folder(const Path& path) {
  std::error_code failure;
  if (path.has_parent_path()) std::filesystem::create_directories(path.parent_path(), failure);
  if (failure) throw_file_error("create", path.parent_path(), failure.value());
}

}  // namespace detail

VTX_INLINE std::string read_bytes(const Path& path) {
  struct stat status{};
  const auto file = detail::open_for_reading(path, status);
  const auto check_size = [&](std::size_t size) {
    if (size > max_text_bytes)
      throw Error("{} is over the limit of {} GiB", path.string(), max_text_bytes >> 30U);
  };
  check_size(status.st_size);
  std::string bytes;
  bytes.reserve(status.st_size);
  std::array<char, 1U << 16U> block;
  while (const ssize_t count = read(file.get(), block.data(), block.size())) {
    if (count < 0) detail::throw_file_error("read", path);
    check_size(bytes.size() + count);
    bytes.append(block.data(), count);
  }
  return bytes;
}

VTX_INLINE std::string read_text(const Path& path) {
  namespace utf = boost::locale::utf;
  std::string text = read_bytes(path);
  for (auto next = text.cbegin(); next != text.cend();) {
    const auto start = next;
    const utf::code_point letter = utf::utf_traits<char>::decode(next, text.cend());
    if (letter == 0 || letter == utf::illegal || letter == utf::incomplete) {
      throw Error("{}:{}: not UTF-8 text; save the file as UTF-8", path.string(),
                  std::count(text.cbegin(), start, '\n') + 1);
    }
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

VTX_INLINE Json read_json(const Path& path) { return parse_json(read_text(path), path.string()); }

VTX_INLINE void write_atomically(const Path& path, std::span<const std::string_view> parts,
                                 Durability durability) {
  detail::create_parent_folder(path);
  std::random_device entropy;
  const Path partial = path.parent_path() / std::format(".{:08x}{:08x}.partial", entropy(), entropy());
  boost::scope::unique_fd file(open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file) detail::throw_file_error("write", path);
  const boost::scope::scope_fail discard([&] { unlink(partial.c_str()); });
  for (std::string_view rest : parts) {
    while (!rest.empty()) {
      const ssize_t count = write(file.get(), rest.data(), rest.size());
      if (count < 0) detail::throw_file_error("write", path);
      rest.remove_prefix(count);
    }
  }
  if (durability == Durability::synced && fsync(file.get()) != 0) detail::throw_file_error("write", path);
  if (rename(partial.c_str(), path.c_str()) != 0) detail::throw_file_error("write", path);
}

VTX_INLINE void write_atomically(const Path& path, std::string_view bytes, Durability durability) {
  write_atomically(path, std::span(&bytes, 1), durability);
}

VTX_INLINE void write_json(const Path& path, const Json& value) {
  write_atomically(path, format_json(value) + "\n");
}

VTX_INLINE MappedFile::MappedFile(const Path& path) {
  struct stat status{};
  const auto file = detail::open_for_reading(path, status);
  size_ = status.st_size;
  if (size_ == 0) return;
  void* address = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (address == MAP_FAILED) detail::throw_file_error("map", path);
  data_.reset(static_cast<const char*>(address),
              [address, size = size_](const char*) { munmap(address, size); });
}

VTX_INLINE FileLock::FileLock(const Path& path) {
  detail::create_parent_folder(path);
  boost::scope::unique_fd file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (file && flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    note("Waiting for the process that holds {}", path.string());
  if (!file || flock(file.get(), LOCK_EX) != 0) detail::throw_file_error("lock", path);
  descriptor_ = file.get();
  file.release();
}

VTX_INLINE FileLock::~FileLock() { close(descriptor_); }

VTX_INLINE std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

VTX_INLINE Path user_cache_folder() {
  if (auto folder = environment_variable("XDG_CACHE_HOME"); !folder.empty()) return folder;
  return Path(environment_variable("HOME")) / ".cache";
}

VTX_INLINE Path cache_folder() {
  if (auto folder = environment_variable("VTX_CACHE"); !folder.empty()) return folder;
  return user_cache_folder() / "vtx";
}

VTX_INLINE std::string file_identity(const Path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) detail::throw_file_error("read", path);
  return std::format("{} {} {} {}.{} {}.{}", std::filesystem::canonical(path).string(), status.st_size,
                     status.st_ino, status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_ctim.tv_sec,
                     status.st_ctim.tv_nsec);
}

}  // namespace vtx
