#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <functional>
#include <utility>

#include <vtx/core/error.hpp>
#include <vtx/core/json.hpp>
#include <vtx/io/safetensors.hpp>
#include <vtx/io/shape.hpp>

namespace vtx {
namespace detail {

static_assert(std::endian::native == std::endian::little, "safetensors files are little-endian");

VTX_INLINE std::size_t safetensors_element_bytes(std::string_view dtype) {
  const auto is_one_of = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::find(names, dtype) != names.end();
  };
  if (is_one_of({"F32", "I32", "U32"})) return 4;
  if (is_one_of({"F16", "BF16", "I16", "U16"})) return 2;
  if (is_one_of({"F64", "I64", "U64", "C64"})) return 8;
  if (is_one_of({"BOOL", "I8", "U8", "F8_E4M3", "F8_E5M2", "F8_E8M0"})) return 1;
  throw Error("dtype {:.40} is not supported", dtype);
}

/// A file is the header's length in 8 bytes, the header, and the data. Returns the last two.
VTX_INLINE std::pair<std::string_view, std::string_view> split_safetensors(std::string_view file) {
  if (file.starts_with("version https://git-lfs")) {
    throw Error("it is a Git LFS pointer; run `git lfs pull` in its folder to fetch the weights");
  }
  std::uint64_t length = 0;
  if (file.size() <= sizeof length) throw Error("it has only {} bytes", file.size());
  std::memcpy(&length, file.data(), sizeof length);
  file.remove_prefix(sizeof length);
  if (length > max_safetensors_header_bytes || file.front() != '{') {
    throw Error("it is in another format, or its header is damaged");
  }
  if (length > file.size()) throw Error("it is cut short inside its header");
  return {file.substr(0, length), file.substr(length)};
}

VTX_INLINE TensorView parse_tensor_entry(const Json& entry, std::string_view data) {
  const auto [begin, end] = member<std::array<std::uint64_t, 2>>(entry, "data_offsets");
  if (begin > end) throw Error("it ends at byte {}, before its start at {}", end, begin);
  if (end > data.size()) {
    throw Error("it ends at byte {} of {}: the file is cut short; copy or download it again", end,
                data.size());
  }
  TensorView tensor{member<std::string>(entry, "dtype"), member<std::vector<std::int64_t>>(entry, "shape"),
                    data.substr(begin, end - begin)};
  check_shape_fills(tensor.shape, safetensors_element_bytes(tensor.dtype), tensor.bytes.size());
  return tensor;
}

VTX_INLINE void check_tensors_tile(const std::map<std::string, TensorView>& tensors, std::string_view data) {
  std::vector<std::pair<std::size_t, std::size_t>> extents;
  extents.reserve(tensors.size());
  for (const auto& [name, tensor] : tensors) {
    extents.emplace_back(tensor.bytes.data() - data.data(), tensor.bytes.size());
  }
  std::ranges::sort(extents);
  std::size_t covered = 0;
  for (const auto& [begin, size] : extents) {
    if (begin != covered) throw Error("its tensors overlap or leave a gap at byte {}", begin);
    covered += size;
  }
  if (covered != data.size()) throw Error("{} bytes follow its last tensor", data.size() - covered);
}

}  // namespace detail

VTX_INLINE Safetensors::Safetensors(const Path& path) {
  Contents contents{MappedFile(path)};
  std::string place;
  try {
    const auto [header_text, data] = detail::split_safetensors(contents.file.bytes());
    const Json header = parse_json(header_text, "header");
    for (const auto& [name, entry] : header.get_object()) {
      place = std::format("{:.200}: ", std::string_view(name));
      if (name != "__metadata__") {
        contents.tensors.emplace(name, detail::parse_tensor_entry(entry, data));
      } else if (!entry.is_null()) {
        contents.metadata = from_json<std::map<std::string, std::string>>(entry, "metadata");
      }
    }
    place.clear();
    detail::check_tensors_tile(contents.tensors, data);
  } catch (const Error& failure) {
    throw Error("cannot read {} as safetensors: {}{}", path.string(), place, failure.what());
  }
  contents_ = std::make_shared<const Contents>(std::move(contents));
}

VTX_INLINE void write_safetensors(const Path& path, const std::map<std::string, TensorView>& tensors,
                                  const std::map<std::string, std::string>& metadata, Durability durability) {
  // The format allows no gaps, so writing the widest elements first is what keeps each tensor aligned.
  std::multimap<std::size_t, const std::pair<const std::string, TensorView>*, std::greater<>> ordered;
  for (const auto& entry : tensors) {
    try {
      if (entry.first == "__metadata__") throw Error("the format reserves that name");
      const std::size_t element_bytes = detail::safetensors_element_bytes(entry.second.dtype);
      check_shape_fills(entry.second.shape, element_bytes, entry.second.bytes.size());
      ordered.emplace(element_bytes, &entry);
    } catch (const Error& failure) {
      throw Error("cannot write {} to {}: {}", entry.first, path.string(), failure.what());
    }
  }

  JsonObject header;
  if (!metadata.empty()) header["__metadata__"] = to_json(metadata);
  std::vector<std::string_view> parts(2);
  std::size_t offset = 0;
  for (const auto& [element_bytes, entry] : ordered) {
    const auto& [name, tensor] = *entry;
    header[name] = JsonObject{{"dtype", tensor.dtype},
                              {"shape", to_json(tensor.shape)},
                              {"data_offsets", JsonArray{offset, offset + tensor.bytes.size()}}};
    parts.push_back(tensor.bytes);
    offset += tensor.bytes.size();
  }
  std::string text = boost::json::serialize(header);
  text.resize((text.size() + 8 + 63) / 64 * 64 - 8, ' ');  // the data starts on a cache line
  const auto length = std::bit_cast<std::array<char, 8>>(std::uint64_t{text.size()});
  parts[0] = {length.data(), length.size()};
  parts[1] = text;
  write_atomically(path, parts, durability);
}

}  // namespace vtx
