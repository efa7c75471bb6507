#pragma once

#include <memory>
#include <span>

#include <vtx/kernels/bilinear_pooling.hpp>
#include <vtx/nn/dense.hpp>
#include <vtx/nn/row_dropout.hpp>

namespace vtx {

/// VSLAN's local attention network, as X-Linear attention (Pan et al. 2020). Four maps φ(a) =
/// GroupNorm(CELU(Linear a)) give the query's q and u and the items' k and v for `kernels::BilinearPooling`.
/// The result is its mixed values, times a gate for each channel, σ(Linear pooled).
class LocalAttention : public Module {
 public:
  /// A head's width must be a multiple of 4.
  LocalAttention(std::int64_t width, std::int64_t heads, at::ScalarType dtype, Random random);

  /// Any number of queries to the same items, in one forward pass. The module must outlive it.
  class Pass {
   public:
    /// From [queries, width] to the same. `clips` has each query's sequence of items.
    at::Tensor operator()(const at::Tensor& queries, std::span<const std::int64_t> clips,
                          const at::Tensor& inner_mask = {}) const;

   private:
    friend LocalAttention;
    Pass(const LocalAttention& attention, const Ragged& items);

    const LocalAttention& attention_;
    kernels::RepeatedLinear query_, gate_;
    kernels::BilinearPooling pooling_;
  };

  Pass over(const Ragged& items) const { return {*this, items}; }
  /// From the queries' `dropout`. A query has one mask for all its items, at a fifth of the rate.
  at::Tensor inner_mask(const RowDropout& dropout) const;

 private:
  // Two maps φ side by side.
  struct Maps {
    std::shared_ptr<Dense> linear;
    at::Tensor gain, bias;
  };

  at::Tensor normalise(const at::Tensor& products, const Maps& maps) const;

  at::ScalarType dtype_;
  Maps query_, item_;
  kernels::BilinearWeights weights_;
  std::shared_ptr<Dense> gate_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/nn/impl/local_attention.ipp>
#endif
