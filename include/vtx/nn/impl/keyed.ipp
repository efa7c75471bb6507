#include <bit>
#include <cmath>
#include <vector>

#include <ATen/ATen.h>

#include <vtx/kernels/ragged.hpp>
#include <vtx/nn/keyed.hpp>
#include <vtx/nn/layers.hpp>

namespace vtx {
namespace detail {

// `dropout_mask` for several places side by side, on the device of `like`. `keys` is [samples, places]. Draw
// n of a Random is a function of its state plus n increments, so all draws are made at once, in integers that
// wrap.
VTX_INLINE at::Tensor drawn_masks(std::span<const Random> keys, at::IntArrayRef widths, double rate,
                                  const at::Tensor& like) {
  TORCH_CHECK(rate > 0 && rate < 1, "a dropout rate must be at least 0 and below 1, not ", rate);
  const auto wrapped = [](auto bits) { return std::bit_cast<std::int64_t>(bits); };
  std::vector<std::int64_t> states, places, increments;
  for (const Random key : keys) states.push_back(wrapped(key));
  for (std::int64_t place = 0; place < std::ssize(widths); ++place) {
    places.insert(places.end(), widths[place], place);
    for (std::int64_t draw = 1; draw <= widths[place]; ++draw)
      increments.push_back(wrapped(draw * 0x9e3779b97f4a7c15));
  }
  const at::Tensor bits = index_tensor(states, like)
                              .view({std::ssize(keys) / std::ssize(widths), std::ssize(widths)})
                              .index_select(1, index_tensor(places, like))
                              .add_(index_tensor(increments, like));
  const auto fold = [&](int shift) {  // the mask undoes the sign that a shift drags in
    return bits.bitwise_xor_(bits.bitwise_right_shift(shift).bitwise_and_(wrapped(~0UL >> shift)));
  };
  fold(30).mul_(wrapped(0xbf58476d1ce4e5b9));
  fold(27).mul_(wrapped(0x94d049bb133111eb));
  const auto threshold = static_cast<std::int64_t>(std::ldexp(rate, 32));
  return fold(31).bitwise_and_(0xffffffffL).ge(threshold) * (1 / (1 - rate));
}

}  // namespace detail

VTX_INLINE at::Tensor glorot_normal(at::IntArrayRef shape, Random random) {
  const std::int64_t fans = shape.back() + shape[shape.size() - 2];
  return random_normal(shape, random).mul_(std::sqrt(2 / static_cast<double>(fans)));
}

VTX_INLINE at::Tensor KeyedDropout::mask(const at::Tensor& like) const {
  if (rate == 0) return {};
  return like.is_cpu() ? dropout_mask(keys, like.size(1), rate)
                       : detail::drawn_masks(keys, like.size(1), rate, like);
}

VTX_INLINE std::vector<at::Tensor> KeyedDropout::masks(at::IntArrayRef widths, c10::Device device) const {
  std::vector<at::Tensor> all(widths.size());
  if (rate == 0) return all;
  std::vector<Random> own;
  if (!device.is_cpu()) {
    for (const Random key : keys) {
      for (std::size_t place = 0; place < widths.size(); ++place) own.push_back(key.fork(place));
    }
    return detail::drawn_masks(own, widths, rate, at::empty({0}, device)).split_with_sizes(widths, 1);
  }
  for (std::size_t place = 0; place < widths.size(); ++place) {
    own.clear();
    for (const Random key : keys) own.push_back(key.fork(place));
    all[place] = dropout_mask(own, widths[place], rate);
  }
  return all;
}

}  // namespace vtx
