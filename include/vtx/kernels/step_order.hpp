#pragma once

#include <cstdint>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/kernels/ragged.hpp>

namespace vtx {

/// The rows of sequences as a recurrence meets them: step by step, and within a step from the longest
/// sequence to the shortest. Those that go on are then always the first rows of the step before.
class StepOrder {
 public:
  explicit StepOrder(const Ragged& given);

  std::vector<std::int64_t> sequences;  ///< the longest first
  std::vector<std::int64_t> sizes;      ///< each step's number of rows

  /// From a row for each of the Ragged's to this order, and back.
  at::Tensor arrange(const at::Tensor& rows) const { return rows.index_select(0, sources_); }
  at::Tensor restore(const at::Tensor& arranged) const { return arranged.index_select(0, places_); }
  /// From a row for each sequence to the order of the first step.
  at::Tensor sorted(const at::Tensor& rows) const;
  /// The row of each sequence's last step, in the Ragged's order.
  at::Tensor last_rows(const at::Tensor& arranged) const { return arranged.index_select(0, last_places_); }
  /// A view for each step. An undefined tensor gives undefined ones.
  std::vector<at::Tensor> split(const at::Tensor& arranged) const;

 private:
  at::Tensor sources_, places_, last_places_;
};

/// The first `count` rows. Keeping them all costs the backward pass nothing.
inline at::Tensor leading_rows(const at::Tensor& rows, std::int64_t count) {
  return rows.size(0) == count ? rows : rows.slice(0, 0, count);
}

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/kernels/impl/step_order.ipp>
#endif
