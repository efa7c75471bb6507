#include <cerrno>
#include <system_error>

#include <boost/scope/unique_fd.hpp>
#include <fcntl.h>
#include <unistd.h>

#include <vtx/core/error.hpp>
#include <vtx/io/hash.hpp>
#include <vtx/io/hub_cache.hpp>

namespace vtx::detail {

/// As Python does, this expands a leading "~".
VTX_INLINE Path hub_folder_variable(const char* name, const Path& otherwise) {
  const std::string folder = environment_variable(name);
  if (folder.empty()) return otherwise;
  return folder.starts_with("~/") ? environment_variable("HOME") + folder.substr(1) : folder;
}

VTX_INLINE Path hub_home() { return hub_folder_variable("HF_HOME", user_cache_folder() / "huggingface"); }

VTX_INLINE bool is_hex_digest(std::string_view text, std::size_t digits) {
  return text.size() == digits && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

/// Appends what `partial` lacks of the blob, and tells whether the whole then has the blob's hash.
VTX_INLINE bool complete_blob(const Path& partial, const HubBlob& blob, const HubCache::Source& source) {
  const auto check = [&](bool succeeded) {
    if (!succeeded)
      throw Error("cannot write {}: {}", partial.string(), std::generic_category().message(errno));
  };
  const boost::scope::unique_fd file(open(partial.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
  check(file.allocated());
  if (const auto present = file_size(partial); present < blob.size) {
    source(present, [&](std::uint64_t offset, std::string_view bytes) {
      if (offset + bytes.size() > blob.size) throw Error("more than the announced {} bytes came", blob.size);
      while (!bytes.empty()) {
        const ssize_t count = pwrite(file.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
        check(count >= 0);
        bytes.remove_prefix(count);
        offset += count;
      }
    });
  }
  check(fsync(file.get()) == 0);
  const MappedFile content(partial);
  return blob.etag == (blob.etag.size() == 64 ? sha256(content.bytes()) : git_blob_name(content.bytes()));
}

VTX_INLINE HubCache::HubCache(const std::string& id)
    : folder_(absolute(hub_folder_variable("HF_HUB_CACHE", hub_home() / "hub")) /
              ("models--" + std::string(id).replace(id.find('/'), 1, "--"))) {}

VTX_INLINE std::optional<std::string> HubCache::commit_of(const std::string& revision) const {
  const Path ref = folder_ / "refs" / revision;
  if (!is_commit(revision) && !is_regular_file(ref)) return std::nullopt;
  const std::string commit = is_commit(revision) ? revision : read_bytes(ref).substr(0, 40);
  return is_commit(commit) && exists(snapshot(commit)) ? std::optional(commit) : std::nullopt;
}

VTX_INLINE void HubCache::set_commit(const std::string& revision, const std::string& commit) const {
  if (commit_of(revision) != commit) write_atomically(folder_ / "refs" / revision, commit);
}

VTX_INLINE bool HubCache::is_absent(const std::string& commit, const std::string& file) const {
  return is_regular_file(folder_ / ".no_exist" / commit / file);
}

VTX_INLINE void HubCache::set_absent(const std::string& commit, const std::string& file) const {
  // The mark only saves a request, so a cache that is read-only may go without it.
  const Path mark = folder_ / ".no_exist" / commit / file;
  std::error_code read_only;
  create_directories(mark.parent_path(), read_only);
  const boost::scope::unique_fd created(open(mark.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
}

VTX_INLINE void HubCache::store(const std::string& commit, const std::string& file, const HubBlob& blob,
                                const Source& source) const {
  const FileLock lock(folder_.parent_path() / ".locks" / folder_.filename() / (blob.etag + ".lock"));
  const Path target = folder_ / "blobs" / blob.etag, link = snapshot(commit) / file;
  if (!exists(target) || file_size(target) != blob.size) {
    create_directories(target.parent_path());
    const Path partial = target.string() + ".vtx.incomplete";
    // What an interrupted run left may be the damaged part, so that case gets a second try from the start.
    for (bool resumed = exists(partial); !complete_blob(partial, blob, source); resumed = false) {
      remove(partial);
      if (!resumed) throw Error("it arrived damaged: its hash is not {}", blob.etag);
    }
    rename(partial, target);
  }
  if (exists(link)) return;
  create_directories(link.parent_path());
  remove(link);  // it may dangle
  create_symlink(target.lexically_relative(link.parent_path()), link);
}

}  // namespace vtx::detail
