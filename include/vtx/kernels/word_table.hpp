#pragma once

#include <memory>

#include <ATen/core/Tensor.h>

#include <vtx/core/config.hpp>

namespace vtx::kernels {

/// Constants to add to logits: query i gets row `rows[i]` of `values`. The default adds nothing.
struct WordBias {
  at::Tensor values = {}, rows = {};  ///< finite fp32 [n, words] and int64 [queries]

  at::Tensor added_to(const at::Tensor& logits) const {
    return values.defined() ? logits + values.index_select(0, rows) : logits;
  }
};

/// An output layer over frozen word vectors [words, width]: a query's logits are its products with them.
/// Immutable and thread-safe.
class WordTable {
 public:
  /// Products read the vectors as row_product reads `dtype`.
  WordTable(const at::Tensor& vectors, at::ScalarType dtype);

  /// From fp32 [rows, width] to fp32 [rows, words], without gradients.
  at::Tensor logits(const at::Tensor& queries) const;

  /// Each row's −ln softmax(logits)[target], fp32 [rows]. The tuned form never stores the logits: it finds
  /// the loss and its gradient in one pass over the words.
  at::Tensor cross_entropy(const at::Tensor& queries, const at::Tensor& targets,
                           const WordBias& bias = {}) const;

  struct Packed;

 private:
  at::Tensor vectors_;
  at::ScalarType dtype_;
  std::shared_ptr<const Packed> packed_;
};

namespace plain {
at::Tensor word_cross_entropy(const at::Tensor& queries, const at::Tensor& vectors, const at::Tensor& targets,
                              at::ScalarType dtype, const WordBias& bias = {});
}  // namespace plain

}  // namespace vtx::kernels

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/kernels/impl/word_table.ipp>
#endif
