#pragma once

#include <cstddef>
#include <span>

#include <xtensor/containers/xtensor.hpp>

#include <vtx/core/config.hpp>

namespace vtx {

inline constexpr std::size_t mfcc_coefficients = 13, mfcc_width = 3 * mfcc_coefficients;

/// Mel-frequency cepstral coefficients (Davis and Mermelstein 1980) of sound at `sound_rate_hz`, as
/// [windows, mfcc_width]: the coefficients, their slopes over five windows, and the slopes of those.
///
/// Hamming windows of 25 ms come every 10 ms, after a pre-emphasis of 0.97, and the last is filled with
/// zeros. There are 26 filters and a lifter of 22. The first coefficient is the logarithm of the window's
/// energy.
xt::xtensor<float, 2> mfcc(std::span<const float> sound);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/media/impl/mfcc.ipp>
#endif
