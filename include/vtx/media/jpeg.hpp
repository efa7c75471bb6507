#pragma once

#include <string>

#include <vtx/core/config.hpp>
#include <vtx/media/image.hpp>

namespace vtx {

/// The bytes of a JPEG file. `quality` is from 1 to 100; 75 suits thumbnails. Thread-safe.
std::string encode_jpeg(const Image& image, int quality);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/media/impl/jpeg.ipp>
#endif
