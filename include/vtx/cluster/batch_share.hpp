#pragma once

#include <algorithm>
#include <cstdint>

#include <vtx/cluster/collectives.hpp>
#include <vtx/nn/encoded.hpp>

namespace vtx {

/// This rank's part of a batch. Training follows the mean of the ranks' losses, so a task either scales the
/// mean loss of its part by `weight`, or `gather`s what its part gives and takes the whole batch's loss.
///
/// The part is never empty. A rank for which nothing is left does the first item again, and that counts for
/// nothing. So no model sees an empty batch, and all ranks go through the same steps.
class BatchShare : public Share {
 public:
  explicit BatchShare(std::int64_t count) : Share(own_share(count)), count_(count), counted_(size()) {
    if (counted_ > 0) return;
    first = 0;
    last = std::min<std::int64_t>(count, 1);
  }

  /// For a mean over the items.
  double weight() const { return static_cast<double>(counted_ * rank_count()) / static_cast<double>(count_); }
  /// Collective. For a mean over something else, such as tokens, of which the part has `amount`.
  double weight_by(std::int64_t amount) const {
    const auto counted = static_cast<double>(counted_ > 0 ? amount : 0);
    return counted / mean_over_ranks(counted);
  }

  /// Collective and differentiable. From a row for each item of the part, one for each of the batch.
  at::Tensor gather(const at::Tensor& own) const {
    return gather_rows(counted_ > 0 ? own : own.slice(0, 0, 0));
  }
  Encoded gather(const Encoded& own) const {
    return {gather(own.whole), gather_rows(counted_ > 0 ? own.parts : own.parts.slice(0, 0))};
  }

 private:
  std::int64_t count_, counted_;
};

}  // namespace vtx
