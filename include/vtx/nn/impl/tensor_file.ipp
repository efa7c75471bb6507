#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include <ATen/ATen.h>

#include <vtx/io/hash.hpp>
#include <vtx/io/safetensors.hpp>
#include <vtx/nn/tensor_file.hpp>

namespace vtx {
namespace detail {

using NamedDtype = std::pair<std::string_view, at::ScalarType>;
inline constexpr std::array<NamedDtype, 10> stored_dtypes{{{"F32", at::kFloat},
                                                           {"BF16", at::kBFloat16},
                                                           {"F16", at::kHalf},
                                                           {"F64", at::kDouble},
                                                           {"I64", at::kLong},
                                                           {"I32", at::kInt},
                                                           {"I16", at::kShort},
                                                           {"I8", at::kChar},
                                                           {"U8", at::kByte},
                                                           {"BOOL", at::kBool}}};

VTX_INLINE std::string_view bytes_of(const at::Tensor& contiguous) {
  return {static_cast<const char*>(contiguous.const_data_ptr()), contiguous.nbytes()};
}

}  // namespace detail

VTX_INLINE TensorFile read_tensors(const Path& path) {
  const auto stored = std::make_shared<const Safetensors>(path);
  TensorFile file{.metadata = stored->metadata()};
  for (const auto& [name, view] : stored->tensors()) {
    const auto* known = std::ranges::find(detail::stored_dtypes, view.dtype, &detail::NamedDtype::first);
    if (known == detail::stored_dtypes.end()) {
      throw Error("{}: {} has the unsupported type {}", path.string(), name, view.dtype);
    }
    const at::ScalarType dtype = known->second;
    auto* bytes = const_cast<char*>(view.bytes.data());
    at::Tensor& tensor = file.tensors[name];
    if (reinterpret_cast<std::uintptr_t>(bytes) % at::elementSize(dtype) == 0) {
      tensor = at::from_blob(bytes, view.shape, [stored](void*) {}, at::dtype(dtype));
    } else {  // early writers did not pad the header
      tensor = at::empty(view.shape, dtype);
      std::memcpy(tensor.data_ptr(), bytes, view.bytes.size());
    }
  }
  return file;
}

VTX_INLINE void write_tensors(const Path& path, const TensorFile& file, Durability durability) {
  std::vector<at::Tensor> alive;
  std::map<std::string, TensorView> views;
  for (const auto& [name, tensor] : file.tensors) {
    const auto* known =
        std::ranges::find(detail::stored_dtypes, tensor.scalar_type(), &detail::NamedDtype::second);
    if (known == detail::stored_dtypes.end())
      throw Error("{}: cannot store the type of {}", path.string(), name);
    alive.push_back(tensor.detach().cpu().contiguous());
    views[name] = {std::string(known->first), tensor.sizes().vec(), detail::bytes_of(alive.back())};
  }
  write_safetensors(path, views, file.metadata, durability);
}

VTX_INLINE std::string fingerprint(const TensorMap& tensors) {
  std::string summary;
  for (const auto& [name, tensor] : tensors) {
    summary += c10::str(name, tensor.scalar_type(), tensor.sizes(),
                        fingerprint(detail::bytes_of(tensor.detach().cpu().contiguous())));
  }
  return fingerprint(summary);
}

}  // namespace vtx
