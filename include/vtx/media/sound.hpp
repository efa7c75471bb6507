#pragma once

#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/media/clip.hpp>

namespace vtx {

inline constexpr int sound_rate_hz = 16'000;
inline constexpr double max_sound_s = 3600;

/// The first sound track of a clip, for as long as its frames show, mixed to one channel at `sound_rate_hz`.
/// Empty if the file has none. Throws if it has one that cannot be decoded, or the clip is too long.
std::vector<float> read_sound(const Clip& clip);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/media/impl/sound.ipp>
#endif
