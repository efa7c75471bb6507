#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include <vtx/core/config.hpp>
#include <vtx/io/files.hpp>
#include <vtx/io/http.hpp>

namespace vtx::detail {

/// HF_HOME, else `huggingface` in the user's cache folder.
Path hub_home();

bool is_hex_digest(std::string_view text, std::size_t digits);
inline bool is_commit(std::string_view text) { return is_hex_digest(text, 40); }

/// A file's content as the hub describes it.
struct HubBlob {
  std::string etag;  ///< Its SHA-256 in 64 digits, or its Git object name in 40.
  std::uint64_t size;
};

/// One model's part of the cache, laid out and locked as huggingface_hub does it:
///
///     blobs/{etag}   snapshots/{commit}/{file} -> the blob   refs/{revision}   .no_exist/{commit}/{file}
class HubCache {
 public:
  explicit HubCache(const std::string& id);

  std::optional<std::string> commit_of(const std::string& revision) const;
  void set_commit(const std::string& revision, const std::string& commit) const;

  Path snapshot(const std::string& commit) const { return folder_ / "snapshots" / commit; }

  bool is_absent(const std::string& commit, const std::string& file) const;
  void set_absent(const std::string& commit, const std::string& file) const;

  /// Delivers a blob to the sink from an offset onwards.
  using Source = std::function<void(std::uint64_t offset, const HttpSink&)>;

  /// Puts `file` in the snapshot. `source` is asked only for what no earlier run fetched, and the blob
  /// appears only once its hash is right.
  void store(const std::string& commit, const std::string& file, const HubBlob& blob,
             const Source& source) const;

 private:
  Path folder_;
};

}  // namespace vtx::detail

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/io/impl/hub_cache.ipp>
#endif
