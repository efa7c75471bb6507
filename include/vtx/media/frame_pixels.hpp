#pragma once

#ifdef VTX_WITH_FFMPEG

#include <vtx/core/config.hpp>
#include <vtx/media/ffmpeg.hpp>
#include <vtx/media/resize.hpp>

namespace vtx::detail {

/// A decoded frame as a player shows it: 8-bit RGB, upright, HDR tone-mapped. The view lasts until this
/// thread's next call. `frame` loses the colour tags that play no part.
PixelView displayed_pixels(AVFrame& frame, const AVStream& stream);

}  // namespace vtx::detail

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/media/impl/frame_pixels.ipp>
#endif

#endif
