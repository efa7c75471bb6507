#include <cmath>
#include <vector>

#include <vtx/nn/keyed.hpp>
#include <vtx/nn/layers.hpp>

namespace vtx {

VTX_INLINE at::Tensor glorot_normal(at::IntArrayRef shape, Random random) {
  const std::int64_t fans = shape.back() + shape[shape.size() - 2];
  return random_normal(shape, random).mul_(std::sqrt(2 / static_cast<double>(fans)));
}

VTX_INLINE at::Tensor KeyedDropout::mask(const at::Tensor& like) const {
  if (rate == 0) return {};
  return dropout_mask(keys, like.size(1), rate).to(like.device());
}

VTX_INLINE at::Tensor KeyedDropout::mask(std::int64_t width, std::uint64_t site) const {
  if (rate == 0) return {};
  std::vector<Random> own;
  own.reserve(keys.size());
  for (const Random key : keys) own.push_back(key.fork(site));
  return dropout_mask(own, width, rate);
}

}  // namespace vtx
