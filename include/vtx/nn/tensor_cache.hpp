#pragma once

#include <optional>
#include <string_view>

#include <vtx/nn/tensor_file.hpp>

namespace vtx {

/// Tensors on disk, under a key that spells out all they depend on. Entries are written atomically and carry
/// a checksum, so processes can share a cache, and a damaged entry is a miss. Thread-safe.
class TensorCache {
 public:
  /// The user's cache.
  TensorCache() : TensorCache(cache_folder() / "features") {}
  explicit TensorCache(Path folder) : folder_(std::move(folder)) {}
  /// Keeps nothing.
  static TensorCache none() { return TensorCache(Path()); }

  bool keeps() const { return !folder_.empty(); }
  bool contains(std::string_view key) const;
  /// Read-only views, as from read_tensors.
  std::optional<TensorMap> get(std::string_view key) const;
  void put(std::string_view key, const TensorMap& tensors) const;

 private:
  Path path_of(std::string_view key) const;

  Path folder_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/nn/impl/tensor_cache.ipp>
#endif
