#pragma once

#include <string>

#include <vtx/core/config.hpp>
#include <vtx/io/files.hpp>
#include <vtx/media/image.hpp>

/// Pictures and excerpts for people to look at: upright, with square pixels and in the video's proportions.
/// They seek rather than scan, so their cost does not grow with the file. Thread-safe.
namespace vtx {

/// Decoding stops after this much work, whatever the file.
inline constexpr double preview_time_limit_s = 20;

/// A frame on display between `earliest_s` and `latest_s`, whichever is quickest to reach, at most `max_side`
/// wide and high.
Image read_still(const Path& video, double earliest_s, double latest_s, int max_side);

/// An MP4 file that browsers play, with sound, of at most 30 frames a second and `max_side` pixels a side. It
/// is shorter than `length_s` if the video or the time limit ends first.
std::string transcode_excerpt(const Path& video, double start_s, double length_s, int max_side);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/media/impl/preview.ipp>
#endif
