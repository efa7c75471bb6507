#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>
#include <mutex>
#include <utility>

#include <ATen/Parallel.h>

#include <vtx/core/error.hpp>
#include <vtx/search/coarse_index.hpp>

// The loops here are over integers, whose sums compilers may reorder and so vectorise.

namespace vtx {
namespace detail {

inline constexpr std::int64_t code_line = 64;  // a cache line of codes
inline constexpr int largest_code = 127;

/// Writes round(values / scale), of which the largest is `levels`, and returns the scale.
template <class Code>
float round_to_codes(std::span<const float> values, std::int64_t levels, Code* __restrict codes) {
  std::uint32_t largest_bits = 0;  // magnitudes are ordered as their bits are, with NaN last
  for (const float value : values)
    largest_bits = std::max(largest_bits, std::bit_cast<std::uint32_t>(std::abs(value)));
  const auto largest = std::bit_cast<float>(largest_bits);
  if (!std::isfinite(largest)) throw Error("an embedding is not finite");
  const float scale = std::max(largest / static_cast<float>(levels), std::numeric_limits<float>::min());
  const float inverse = 1 / scale;
  for (const float value : values) *codes++ = static_cast<Code>(std::nearbyint(value * inverse));
  return scale;
}

/// `length` is a whole number of lines.
template <class Code>
std::int32_t dot_of_codes(const std::int8_t* a, const Code* b, std::int64_t length) {
  std::int32_t sum = 0;
  for (std::int64_t i = 0; i < length / code_line * code_line; ++i) sum += a[i] * b[i];
  return sum;
}

/// The `count` best of what it is offered. Ties go to the earlier place.
class BestPlaces {
 public:
  explicit BestPlaces(std::int64_t count) : count_(count) {}

  void offer(float score, std::int64_t place) {
    if (score < threshold_) return;
    kept_.emplace_back(-score, place);
    if (std::ssize(kept_) < 2 * count_) return;
    std::ranges::nth_element(kept_, kept_.begin() + count_ - 1);
    kept_.resize(count_);
    threshold_ = -kept_.back().first;
  }

  void offer(const BestPlaces& others) {
    for (const auto& [negated, place] : others.kept_) offer(-negated, place);
  }

  std::vector<std::int64_t> sorted() {
    std::ranges::sort(kept_);
    std::vector<std::int64_t> places(std::min(count_, std::ssize(kept_)));
    for (std::size_t i = 0; i < places.size(); ++i) places[i] = kept_[i].second;
    return places;
  }

 private:
  std::int64_t count_;
  float threshold_ = -std::numeric_limits<float>::infinity();
  std::vector<std::pair<float, std::int64_t>> kept_;
};

}  // namespace detail

VTX_INLINE void CoarseIndex::require_width(std::span<const float> vector) const {
  if (std::ssize(vector) != width_)
    throw Error("an embedding is {} wide, and those of the index are {}", vector.size(), width_);
}

VTX_INLINE void CoarseIndex::add(std::span<const float> vector) {
  if (size() == 0) {
    constexpr std::size_t widest = 1U << 16U;  // the squares of the codes sum within 32 bits
    if (vector.size() > widest)
      throw Error("an embedding is {} wide, over the limit of {}", vector.size(), widest);
    width_ = std::ssize(vector);
    stride_ = (width_ + detail::code_line - 1) / detail::code_line * detail::code_line;
  }
  require_width(vector);
  if (size() == std::ssize(blocks_) * block_vectors) blocks_.emplace_back(block_vectors * stride_);
  std::int8_t* codes = blocks_.back().data() + size() % block_vectors * stride_;
  scales_.push_back(detail::round_to_codes(vector, detail::largest_code, codes));
  unit_scales_.push_back(
      1 / std::sqrt(static_cast<float>(std::max(detail::dot_of_codes(codes, codes, stride_), 1))));
}

VTX_INLINE std::vector<std::int64_t> CoarseIndex::nearest(std::span<const float> query, std::int64_t count,
                                                          Measure measure) const {
  count = std::min(count, size());
  if (count <= 0) return {};
  require_width(query);
  // The query keeps as many bits as a 32-bit sum has room for.
  std::vector<std::int16_t> codes(stride_);
  const std::int64_t room = std::numeric_limits<std::int32_t>::max() / detail::largest_code / width_;
  detail::round_to_codes(query, std::min<std::int64_t>(room, std::numeric_limits<std::int16_t>::max()),
                         codes.data());

  const std::vector<float>& scales = measure == Measure::cosine ? unit_scales_ : scales_;
  detail::BestPlaces best(count);
  std::mutex mutex;
  at::parallel_for(0, size(), block_vectors, [&](std::int64_t first, std::int64_t last) {
    detail::BestPlaces own(count);
    for (std::int64_t place = first; place < last; ++place) {
      const std::int8_t* row = blocks_[place / block_vectors].data() + place % block_vectors * stride_;
      own.offer(scales[place] * static_cast<float>(detail::dot_of_codes(row, codes.data(), stride_)), place);
    }
    const std::scoped_lock lock(mutex);
    best.offer(own);
  });
  return best.sorted();
}

}  // namespace vtx
