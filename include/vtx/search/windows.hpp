#pragma once

#include <cstdint>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/media/clip.hpp>

namespace vtx {

inline constexpr std::int64_t max_video_windows = 100'000;

/// How many windows a video has. Their number is rounded, so the last is from a half to one and a half of
/// `window_s`. A video of three or fewer stays whole: it is a clip such as models are trained and evaluated
/// on. So does every video if `window_s` is 0. Any number over the limit is given as one over it.
std::int64_t count_windows(double duration_s, double window_s);

/// The windows in order. The last has no end, so a whole video is the same Clip as in a dataset.
std::vector<Clip> cut_into_windows(const Path& video, double duration_s, double window_s);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/search/impl/windows.ipp>
#endif
