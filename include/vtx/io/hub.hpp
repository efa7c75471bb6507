#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/io/files.hpp>

namespace vtx {

namespace detail {
class HubModel;
}

/// A model's files: a local folder, or "owner/name" or "owner/name@revision" on the Hugging Face hub, kept in
/// the cache that Python uses. The revision becomes a commit at the first use, so all files agree and a
/// cached model costs one request, or none if it is named by its commit. Copies share that commit.
/// Thread-safe.
class Repository {
 public:
  /// Makes no request. A folder that exists wins over a hub name.
  explicit Repository(std::string name_or_folder);

  /// As it was given.
  const std::string& name() const { return name_; }

  /// Downloads the file if needed, and throws if the model has none of that name.
  Path file(std::string_view file_name) const;

  /// Nothing if the model has no such file. Without the hub, a file that is not cached counts as absent.
  std::optional<Path> find(std::string_view file_name) const;

  /// model.safetensors or the shards that its index lists, else the same for pytorch_model.bin.
  std::vector<Path> weight_files(std::string_view subfolder = "") const;

  /// "owner/name@commit", or the absolute folder: a name that opens these same files later.
  std::string pinned() const;

 private:
  [[noreturn]] void throw_absent(std::string_view file_name) const;

  std::string name_;
  Path folder_;                            ///< Of a local model.
  std::shared_ptr<detail::HubModel> hub_;  ///< Of any other.
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/io/impl/hub.ipp>
#endif
