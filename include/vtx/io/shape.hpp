#pragma once

#include <cstddef>
#include <cstdint>
#include <format>
#include <span>
#include <string>

#include <vtx/core/error.hpp>

namespace vtx {

/// "[12, 512]".
inline std::string shape_text(std::span<const std::int64_t> shape) {
  std::string sizes;
  for (const std::int64_t size : shape) sizes += std::format("{}{}", sizes.empty() ? "" : ", ", size);
  return "[" + sizes + "]";
}

/// Throws unless `shape` describes exactly `bytes` bytes. Any numbers from a file are safe to pass.
inline void check_shape_fills(std::span<const std::int64_t> shape, std::size_t element_bytes,
                              std::size_t bytes) {
  auto needed = static_cast<std::int64_t>(element_bytes);
  for (const std::int64_t size : shape) {
    if (size < 0 || __builtin_mul_overflow(needed, size, &needed)) {
      throw Error("shape {:.80} is impossible", shape_text(shape));
    }
  }
  if (static_cast<std::size_t>(needed) != bytes) {
    throw Error("shape {:.80} needs {} bytes, but there are {}", shape_text(shape), needed, bytes);
  }
}

}  // namespace vtx
