#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/io/files.hpp>

namespace vtx {

/// A row-major, little-endian tensor whose bytes belong to someone else.
struct TensorView {
  std::string dtype;  ///< The format's name for it: "F32", "F16", "BF16", "I64", …
  std::vector<std::int64_t> shape;
  std::string_view bytes;
};

/// The format's own limit.
inline constexpr std::size_t max_safetensors_header_bytes = 100'000'000;

/// A safetensors file, mapped read-only after its whole header was checked against its size. Copies share the
/// mapping, and the views last as long as any copy. A tensor's bytes are aligned to its element size in the
/// files that vtx and current Python write, but the format does not promise it.
class Safetensors {
 public:
  explicit Safetensors(const Path& path);

  const std::map<std::string, TensorView>& tensors() const { return contents_->tensors; }
  const std::map<std::string, std::string>& metadata() const { return contents_->metadata; }

 private:
  struct Contents {
    MappedFile file;
    std::map<std::string, TensorView> tensors = {};
    std::map<std::string, std::string> metadata = {};
  };
  std::shared_ptr<const Contents> contents_;
};

/// Writes atomically, without copying the tensors.
void write_safetensors(const Path& path, const std::map<std::string, TensorView>& tensors,
                       const std::map<std::string, std::string>& metadata = {},
                       Durability durability = Durability::synced);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/io/impl/safetensors.ipp>
#endif
