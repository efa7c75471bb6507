#include <algorithm>
#include <cstdint>
#include <vector>

#include <ATen/Functions.h>

#include <vtx/kernels/product.hpp>
#include <vtx/nn/encoded.hpp>
#include <vtx/train/caption_trust.hpp>

namespace vtx {
namespace detail {

// Each caption is held against its `own` row, and against up to 512 `rivals` of other clips. All are of unit
// length.
VTX_INLINE at::Tensor trust_by_rank(const at::Tensor& captions, const at::Tensor& owners,
                                    const at::Tensor& own, const at::Tensor& rivals,
                                    const at::Tensor& rival_owners) {
  const std::int64_t stride = (rivals.size(0) + 511) / 512;
  const at::Tensor foreign = owners.unsqueeze(1) != rival_owners.slice(0, 0, std::nullopt, stride);
  const at::Tensor scores =
      kernels::matmul(captions, rivals.slice(0, 0, std::nullopt, stride).contiguous().t());
  // The margin keeps a rival that is the same sentence from winning by rounding.
  const at::Tensor beaten = (scores > (captions * own).sum(1, true) + 1e-4).logical_and_(foreign);
  const at::Tensor ranks = beaten.sum(1).to(at::kFloat) / foreign.sum(1).clamp_min(1);

  // Bins that double in width, the last being the lower half.
  const at::Tensor ends = at::logspace(-7, 0, 8, /*base=*/2);
  const at::Tensor bins = at::bucketize(ranks, ends.slice(0, 0, -1), false, /*right=*/true);
  const at::Tensor density = at::bincount(bins, {}, ends.size(0)) / at::diff(ends, 1, 0, at::zeros({1}));
  const at::Tensor trust = (1 - density[-1] / density.clamp_min(1e-9)).clamp_(0, 1);
  trust[-1].zero_();
  // A better rank never earns less.
  return std::get<0>(trust.flip(0).cummax(0)).flip(0).index_select(0, bins);
}

}  // namespace detail

VTX_INLINE at::Tensor caption_trust(const at::Tensor& vectors, const at::Tensor& owners,
                                    const at::Tensor& translated, const at::Tensor& sources) {
  const at::Tensor mean = vectors.mean(0), captions = unit_length(vectors - mean);
  at::Tensor by_source = at::ones({vectors.size(0)});
  if (translated.defined() && translated.numel() > 0) {
    const at::Tensor own = unit_length(sources - mean), their_owners = owners.index_select(0, translated);
    by_source.index_copy_(
        0, translated,
        detail::trust_by_rank(captions.index_select(0, translated), their_owners, own, own, their_owners));
  }

  const at::Tensor counts = at::bincount(owners);
  const at::Tensor rows = (counts.index_select(0, owners) > 1).nonzero().squeeze(1);
  const at::Tensor row_owners = owners.index_select(0, rows);
  at::Tensor trust = by_source.clamp_min(0.01);
  // The second round judges by the peers that the first one trusts.
  for (int round = 0; round < 2 && rows.numel() > 0; ++round) {
    const at::Tensor votes = captions * trust.unsqueeze(1);
    const at::Tensor sums = at::zeros({counts.size(0), vectors.size(1)}).index_add_(0, owners, votes);
    const at::Tensor peers = unit_length(sums.index_select(0, row_owners) - votes.index_select(0, rows));
    const at::Tensor by_peers = detail::trust_by_rank(captions.index_select(0, rows), row_owners, peers,
                                                      unit_length(sums), at::arange(counts.size(0)));
    trust = by_source.index_copy(0, rows, by_source.index_select(0, rows) * by_peers).clamp_min_(0.01);
  }
  return trust;
}

}  // namespace vtx
