#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <vtx/experiment/row.hpp>

namespace vtx::detail {

/// Every run of one row: each point of its sweep under the first seed, and then the point that was best on
/// validation under the other seeds. A run that an earlier process finished is not repeated.
class RowTrials {
 public:
  /// `points` are the settings to try in place of the row's. Both `row` and `table` must outlive this.
  RowTrials(const Row& row, const RowContext& table, std::vector<JsonObject> points, int seeds);

  void check(Problems& problems) const;

  /// Of the runs that are still to do; nothing if the row cannot tell.
  std::optional<TimeEstimate> estimate() const;

  RowResult run() const;

  /// Removes the records of finished runs, once the table's results are safe.
  void forget() const;

 private:
  Path folder() const;
  Path folder_of(std::size_t point, int seed) const;
  RowContext context_of(std::size_t point, int seed) const;
  std::optional<RowResult> run_trial(const RowContext& context) const;
  RowResult run_sweep() const;

  const Row& row_;
  const RowContext& table_;
  std::vector<JsonObject> points_;
  int seeds_;
};

}  // namespace vtx::detail

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/experiment/impl/row_trials.ipp>
#endif
