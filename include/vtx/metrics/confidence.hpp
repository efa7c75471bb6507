#pragma once

#include <span>

#include <vtx/core/config.hpp>

namespace vtx {

/// The true mean lies within `mean` ± `margin` with 95% confidence.
struct MeanInterval {
  double mean, margin;
};

/// By Student's t, from at least two independent values, such as one metric under several seeds.
MeanInterval mean_interval(std::span<const double> values);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/metrics/impl/confidence.ipp>
#endif
