#include <vtx/io/hash.hpp>
#include <vtx/nn/tensor_cache.hpp>

namespace vtx {

VTX_INLINE Path TensorCache::path_of(std::string_view key) const {
  const std::string name = fingerprint(key);
  return folder_ / name.substr(0, 2) / (name + ".safetensors");
}

VTX_INLINE bool TensorCache::contains(std::string_view key) const {
  return keeps() && std::filesystem::exists(path_of(key));
}

VTX_INLINE std::optional<TensorMap> TensorCache::get(std::string_view key) const {
  if (!contains(key)) return std::nullopt;
  try {
    TensorFile entry = read_tensors(path_of(key));
    if (entry.metadata["checksum"] != fingerprint(entry.tensors)) return std::nullopt;
    return std::move(entry.tensors);
  } catch (const Error&) {
    return std::nullopt;
  }
}

VTX_INLINE void TensorCache::put(std::string_view key, const TensorMap& tensors) const {
  if (keeps())
    write_tensors(path_of(key), {tensors, {{"checksum", fingerprint(tensors)}}}, Durability::cached);
}

}  // namespace vtx
