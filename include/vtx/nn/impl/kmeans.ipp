#include <numeric>
#include <vector>

#include <ATen/ATen.h>

#include <vtx/core/error.hpp>
#include <vtx/kernels/product.hpp>
#include <vtx/nn/kmeans.hpp>

namespace vtx {

VTX_INLINE at::Tensor nearest_centres(const at::Tensor& points, const at::Tensor& centres) {
  // ‖p − c‖² = ‖p‖² − 2(p·c − ‖c‖²/2), in blocks of points whose products stay in the cache.
  constexpr std::int64_t block = 256;
  const at::Tensor halves = centres.square().sum(1) / 2, nearest = at::empty({points.size(0)}, at::kLong);
  for (std::int64_t first = 0; first < points.size(0); first += block) {
    const at::Tensor closeness =
        kernels::matmul(points.slice(0, first, first + block), centres.t()).sub_(halves);
    nearest.slice(0, first, first + block).copy_(closeness.argmax(1));
  }
  return nearest;
}

VTX_INLINE at::Tensor k_means(const at::Tensor& points, std::int64_t count, Random random, int rounds) {
  if (count < 1 || points.size(0) < count)
    throw Error("k-means cannot find {} centres among {} points", count, points.size(0));
  std::vector<std::int64_t> order(points.size(0));
  std::ranges::iota(order, 0);
  random.shuffle(order);
  order.resize(count);
  at::Tensor centres = points.index_select(0, at::tensor(order)), owners;
  for (int round = 0; round < rounds; ++round) {
    const at::Tensor nearest = nearest_centres(points, centres);
    if (owners.defined() && nearest.equal(owners)) break;
    owners = nearest;
    const at::Tensor sizes = at::bincount(owners, {}, count).unsqueeze(1);
    centres = at::where(sizes > 0, at::zeros_like(centres).index_add_(0, owners, points) / sizes, centres);
  }
  return centres;
}

}  // namespace vtx
