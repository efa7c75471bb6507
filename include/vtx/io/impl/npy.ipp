#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>
#include <vector>

#include <vtx/core/error.hpp>
#include <vtx/io/npy.hpp>
#include <vtx/io/shape.hpp>

// xtensor's reader allocates what the header claims, overlooks a file that is cut short and converts no
// types.

namespace vtx {
namespace detail {

inline constexpr std::string_view npy_magic = "\x93NUMPY";
inline constexpr std::size_t max_npy_dimensions = 64;  // NumPy's own limit

/// Removes the magic, version, length and header from `file`, and returns the header: a Python dict.
VTX_INLINE std::string_view take_npy_header(std::string_view& file) {
  if (file.size() < 12 || !file.starts_with(npy_magic)) throw Error("it is in another format");
  const std::size_t length_bytes = file[npy_magic.size()] == 1 ? 2 : 4;
  std::uint32_t length = 0;
  std::memcpy(&length, file.data() + 8, length_bytes);
  file.remove_prefix(8 + length_bytes);
  if (length > file.size()) throw Error("it is cut short inside its header");
  const std::string_view header = file.substr(0, length);
  file.remove_prefix(length);
  return header;
}

/// The header from the value of `key` onwards.
VTX_INLINE std::string_view npy_field(std::string_view header, std::string_view key) {
  const auto start = header.find_first_not_of(": ", header.find(':', header.find(key)));
  if (start == std::string_view::npos) throw Error("its header has no {}", key);
  return header.substr(start);
}

VTX_INLINE std::vector<std::int64_t> parse_npy_shape(std::string_view tuple) {
  std::vector<std::int64_t> shape;
  while (true) {
    tuple.remove_prefix(std::min(tuple.size(), tuple.find_first_not_of("(, L")));  // Python 2 wrote (3L, 4L)
    if (tuple.starts_with(')')) return shape;
    const auto [end, failure] =
        std::from_chars(tuple.data(), tuple.data() + tuple.size(), shape.emplace_back());
    if (failure != std::errc() || shape.size() > max_npy_dimensions) throw Error("its shape is damaged");
    tuple.remove_prefix(end - tuple.data());
  }
}

template <class Stored>
void convert_npy_values(std::string_view data, bool big_endian, float* values) {
  for (std::size_t index = 0; index < data.size() / sizeof(Stored); ++index) {
    std::array<char, sizeof(Stored)> bytes;
    std::memcpy(bytes.data(), data.data() + index * sizeof(Stored), sizeof(Stored));
    if (big_endian) std::ranges::reverse(bytes);
    values[index] = static_cast<float>(std::bit_cast<Stored>(bytes));
  }
}

VTX_INLINE xt::xarray<float> parse_npy(std::string_view file) {
  const std::string_view header = take_npy_header(file);
  const std::string_view dtype = npy_field(header, "descr").substr(1, 3);
  if (dtype.size() != 3 || dtype[1] != 'f' || !std::string_view("248").contains(dtype[2])) {
    throw Error("it holds '{}', not floats of 16, 32 or 64 bits; save array.astype('float32')", dtype);
  }
  const auto shape = parse_npy_shape(npy_field(header, "shape"));
  check_shape_fills(shape, dtype[2] - '0', file.size());

  const auto convert = dtype[2] == '2'   ? convert_npy_values<_Float16>
                       : dtype[2] == '4' ? convert_npy_values<float>
                                         : convert_npy_values<double>;
  const auto read = [&]<class Array> {
    auto array = Array::from_shape(shape);
    convert(file, dtype[0] == '>', array.data());
    return array;
  };
  if (npy_field(header, "fortran_order").starts_with("True") && !file.empty()) {
    return read.operator()<xt::xarray<float, xt::layout_type::column_major>>();
  }
  return read.operator()<xt::xarray<float>>();
}

}  // namespace detail

VTX_INLINE void write_npy(const Path& path, std::span<const float> values,
                          std::span<const std::int64_t> shape, Durability durability) {
  try {
    check_shape_fills(shape, sizeof(float), values.size_bytes());
  } catch (const Error& failure) {
    throw Error("cannot write {}: {}", path.string(), failure.what());
  }
  std::string header = "{'descr': '<f4', 'fortran_order': False, 'shape': (";
  for (const std::int64_t size : shape) header += std::format("{}, ", size);
  header += ")}";
  constexpr std::size_t prefix_bytes = 10;
  header.resize(((prefix_bytes + header.size()) / 64 + 1) * 64 - prefix_bytes, ' ');
  header.back() = '\n';
  const std::array version_and_length{'\1', '\0', static_cast<char>(header.size()),
                                      static_cast<char>(header.size() >> 8U)};
  const std::array<std::string_view, 4> parts{
      detail::npy_magic, std::string_view(version_and_length), header,
      std::string_view(reinterpret_cast<const char*>(values.data()), values.size_bytes())};
  write_atomically(path, parts, durability);
}

VTX_INLINE xt::xarray<float> read_npy(const Path& path) {
  const MappedFile file(path);
  try {
    return detail::parse_npy(file.bytes());
  } catch (const Error& failure) {
    throw Error("cannot read {} as a NumPy array: {}", path.string(), failure.what());
  }
}

}  // namespace vtx
