#pragma once

#include <vtx/core/config.hpp>
#include <vtx/io/files.hpp>

namespace vtx {

/// How long a video's frames are on display, by the timeline that read_frames uses. Reads the whole file, and
/// throws what read_frames would.
double measure_duration_s(const Path& video);

/// What the header claims, which is quick and may be wrong. 0 if it says nothing or cannot be read.
double stated_duration_s(const Path& video);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/media/impl/duration.ipp>
#endif
