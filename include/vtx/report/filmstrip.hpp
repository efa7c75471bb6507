#pragma once

#include <vtx/core/config.hpp>
#include <vtx/media/clip.hpp>
#include <vtx/media/image.hpp>

namespace vtx {

/// The middles of `count` equal parts of a clip, in a row, each cropped to a square of this `side`.
Image filmstrip(const Clip& clip, int count, int side);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/report/impl/filmstrip.ipp>
#endif
