#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include <vtx/core/config.hpp>
#include <vtx/kernels/ragged.hpp>

namespace vtx::kernels {

/// Shared by the heads: W [inner, head width], b [inner] and w [inner]. Both widths must be even.
struct BilinearWeights {
  at::Tensor inner, inner_bias, score;
};

/// Low-rank bilinear attention over the items of some clips, during one forward pass. For each head, a query
/// (q, u) and its clip's items (kᵢ, vᵢ) give
///
///     mᵢ = ReLU(W·(q ⊙ kᵢ) + b) ⊙ mask,    mixed = u ⊙ Σ softmaxᵢ(w·mᵢ)·vᵢ,    pooled = mean of mᵢ
///
/// The tuned form copies no items for a query, and keeps nothing of their size for the backward pass.
class BilinearPooling {
 public:
  /// A row of `items` holds the keys of all heads and then the values. Each clip needs an item.
  BilinearPooling(const Ragged& items, const BilinearWeights& weights, at::ScalarType dtype);

  struct Result {
    at::Tensor mixed, pooled;  ///< [queries, width] and [queries · heads, inner]
  };

  /// A row of `queries` holds q and then u. `clips` has each one's clip, and `mask` is
  /// [queries, heads · inner] or undefined.
  Result operator()(const at::Tensor& queries, std::span<const std::int64_t> clips,
                    const at::Tensor& mask = {}) const;

  struct Memory;

 private:
  BilinearWeights weights_;
  at::Tensor padded_, present_, link_;
  std::shared_ptr<Memory> memory_;
};

}  // namespace vtx::kernels

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/kernels/impl/bilinear_pooling.ipp>
#endif
