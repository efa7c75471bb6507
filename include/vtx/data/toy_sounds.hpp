#pragma once

#include <array>
#include <string_view>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/core/random.hpp>

namespace vtx::detail {

struct ToySound {
  std::string_view indonesian, english;
  /// From −1 to 1 at a time, given white noise in that range.
  double (*wave)(double time_s, double noise);
};

const std::array<ToySound, 8>& toy_sounds();

/// At `sound_rate_hz`. `random` decides the speed, the start, the loudness and the background noise.
std::vector<float> play_toy_sound(const ToySound& sound, double length_s, Random random);

}  // namespace vtx::detail

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/data/impl/toy_sounds.ipp>
#endif
