#pragma once

#include <compare>
#include <concepts>
#include <cstdint>
#include <span>
#include <vector>

#include <vtx/core/error.hpp>
#include <vtx/core/random.hpp>

namespace vtx {

struct Pair {
  std::int64_t clip;
  std::int64_t caption;  ///< counted within the clip

  auto operator<=>(const Pair&) const = default;
};

/// Orders one epoch into batches, none of them empty and no pair twice. The result depends on the arguments
/// alone, and the number of batches not on `random`, so a schedule can count its steps beforehand.
template <class T>
concept BatchSampler =
    requires(std::span<const std::int64_t> captions_per_clip, int batch_size, Random random) {
      { T::epoch(captions_per_clip, batch_size, random) } -> std::same_as<std::vector<std::vector<Pair>>>;
    };

namespace detail {

inline void require_positive_batch(int batch_size) {
  if (batch_size < 1) throw Error("the batch size must be at least 1, not {}", batch_size);
}

}  // namespace detail
}  // namespace vtx
