#pragma once

#include <cstdint>

#include <vtx/kernels/ragged.hpp>
#include <vtx/nn/alignment.hpp>

namespace vtx {

/// Which of a corpus's common tokens a text holds, each weighted by its inverse document frequency.
struct TokenBag {
  at::Tensor ids;     ///< int64 [size], ascending
  at::Tensor rarity;  ///< fp32 [size]: ln(documents / those with the token)

  /// The `most` tokens that are in the most documents, and in at least three. `documents` is int64 [texts].
  static TokenBag fit(const Ragged& texts, const at::Tensor& documents, std::int64_t most);

  std::int64_t size() const { return ids.size(0); }
  /// Sparse [texts, size], with rows of unit length or zero.
  at::Tensor operator()(const Ragged& texts) const;
};

/// Texts as dense vectors followed by bags of tokens. Either part may have no columns.
struct TextFeatures {
  at::Tensor vectors, bags;

  /// `map` on both parts side by side.
  at::Tensor through(const AffineMap& map) const;
  TextFeatures select(const at::Tensor& rows) const {
    return {vectors.index_select(0, rows), bags.index_select(0, rows).coalesce()};
  }
};

/// The map that minimises Σ weight·‖map(text) − target‖² + ridge·‖map.weight‖².
AffineMap regress(const TextFeatures& texts, const at::Tensor& targets, const at::Tensor& weights,
                  double ridge);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/nn/impl/token_bag.ipp>
#endif
