#pragma once

#include <string>
#include <string_view>

#include <vtx/core/config.hpp>

// How a metric is shown and judged, from its key. A key may qualify a standard one, as `en_t2v_r1` and
// `human_cider_d` do.
namespace vtx {

/// "T2V R@1" for `t2v_r1`, "Human CIDEr-D" for `human_cider_d`. An unknown key is its own heading.
std::string metric_heading(std::string_view key);

/// From JSON to tables: 100 for caption scores and keys that end in `_share`, else 1.
double metric_scale(std::string_view key);

/// On the scale of tables: with one decimal, or four digits if the key is unknown.
std::string format_metric(std::string_view key, double value);

/// True for losses, ranks and error rates.
bool lower_is_better(std::string_view key);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/metrics/impl/metric_style.ipp>
#endif
