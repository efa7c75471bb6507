#pragma once

#include <cstdint>

#include <ATen/core/Tensor.h>

#include <vtx/core/config.hpp>
#include <vtx/core/random.hpp>

namespace vtx {

/// int64 [points]: the nearest of `centres` [count, width] to each of the fp32 `points` [points, width].
at::Tensor nearest_centres(const at::Tensor& points, const at::Tensor& centres);

/// Lloyd's algorithm from `count` of the points, drawn at random, until no point changes its centre or
/// `rounds` have passed. A centre that is left without points stays. Throws if there are fewer points than
/// centres.
at::Tensor k_means(const at::Tensor& points, std::int64_t count, Random random, int rounds = 20);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/nn/impl/kmeans.ipp>
#endif
