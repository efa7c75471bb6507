#pragma once

#include <functional>
#include <string>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/io/files.hpp>
#include <vtx/media/image.hpp>

namespace vtx {

struct VideoEncoding {
  double frame_rate = 25;
  std::string encoder = "libx264";  ///< FFmpeg's name for it.
  std::string pixel_format = "yuv420p";
  std::string options = {};  ///< The encoder's, as in "crf=18:g=12".
  /// One channel at `sound_rate_hz`, stored uncompressed, which .mkv and .mov allow. None if empty.
  std::vector<float> sound = {};
};

/// Writes `draw(0)` to `draw(count - 1)`, all of one size, in the container that the extension names. The
/// file appears whole or not at all, and the same arguments give the same bytes.
///
///     write_video("black.mp4", 50, [](int) { return Image::black(64, 48); });
void write_video(const Path& path, int count, const std::function<Image(int)>& draw,
                 const VideoEncoding& encoding = {});

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/media/impl/video_writer.ipp>
#endif
