#include <algorithm>

#include <ATen/Functions.h>
#include <ATen/TensorOperators.h>

#include <vtx/core/error.hpp>
#include <vtx/kernels/product.hpp>
#include <vtx/nn/alignment.hpp>

namespace vtx {
namespace detail {

// W with Wᵀ(C + ridge·I)W = I. The floor keeps constant features from dividing by zero.
VTX_INLINE at::Tensor inverse_root(const at::Tensor& covariance, double ridge) {
  const at::Tensor identity = at::eye(covariance.size(0), at::kDouble);
  const at::Tensor lower = at::linalg_cholesky(covariance.to(at::kDouble) + (ridge + 1e-12) * identity);
  return at::linalg_solve_triangular(lower.t(), identity, /*upper=*/true).to(at::kFloat).contiguous();
}

}  // namespace detail

VTX_INLINE AffineMap whitening(const CaptionVectors& captions, double ridge) {
  const at::Tensor shares = captions.weights / captions.weights.sum();
  const at::Tensor mean = shares.matmul(captions.vectors);
  const at::Tensor deviations = (captions.vectors - mean).mul_(shares.sqrt().unsqueeze(1));
  const at::Tensor covariance = kernels::matmul(deviations.t(), deviations);
  return AffineMap::centring(
      mean, detail::inverse_root(covariance, ridge * covariance.diagonal().mean().item<double>()));
}

VTX_INLINE Alignment align(const at::Tensor& clips, const CaptionVectors& captions,
                           const AlignmentOptions& options) {
  const std::int64_t count = clips.size(0);
  if (count < 2) throw Error("an alignment needs at least two training clips");
  const at::Tensor mean = clips.mean(0), deviations = clips - mean;
  const at::Tensor covariance = kernels::matmul(deviations.t(), deviations) / count;
  const double ridge = options.clip_ridge * covariance.trace().item<double>() / static_cast<double>(count);
  const AffineMap white_clips = AffineMap::centring(mean, detail::inverse_root(covariance, ridge));
  const AffineMap white_texts = whitening(captions, options.text_ridge);

  // Every clip counts the same, however many captions it has.
  const at::Tensor totals = at::zeros({count}).index_add_(0, captions.owners, captions.weights);
  const at::Tensor shares = captions.weights / totals.index_select(0, captions.owners);
  const at::Tensor typical = at::zeros({count, captions.vectors.size(1)})
                                 .index_add_(0, captions.owners, captions.vectors * shares.unsqueeze(1));
  const auto [left, correlations, right] = at::linalg_svd(
      kernels::matmul(white_clips(clips).t(), white_texts(typical)) / count, /*full_matrices=*/false);

  const std::int64_t width = std::min({options.width, count - 1, correlations.size(0)});
  const at::Tensor gains = correlations.slice(0, 0, width).pow(options.power), zero = at::zeros({width});
  return {white_clips.then({left.slice(1, 0, width) * gains, zero}),
          white_texts.then({right.slice(0, 0, width).t() * gains, zero})};
}

}  // namespace vtx
