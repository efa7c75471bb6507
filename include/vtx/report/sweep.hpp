#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/core/json.hpp>
#include <vtx/report/table.hpp>

namespace vtx {

struct SweepPoint {
  JsonObject settings;                        ///< only those that the sweep varies
  std::optional<JsonObject> validation = {};  ///< absent if training diverged
};

/// The record of a choice among settings. It holds no test figure.
struct Sweep {
  std::string metric;
  std::vector<SweepPoint> points = {};
  std::size_t chosen = 0;
};

/// "dropout=0.5 epochs=3"
std::string format_settings(const JsonObject& settings);

/// The index of the first point with the best validation figure. Throws if all diverged.
std::size_t best_point(const Sweep& sweep);

/// One clause, for a note under a table.
std::string describe_choice(const Sweep& sweep);

/// A line for each point.
Table sweep_table(const Sweep& sweep);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/report/impl/sweep.ipp>
#endif
