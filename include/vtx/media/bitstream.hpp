#pragma once

#ifdef VTX_WITH_FFMPEG

#include <cstdint>
#include <span>
#include <utility>

#include <vtx/core/config.hpp>
#include <vtx/media/ffmpeg.hpp>

namespace vtx::detail {

/// What a packet's headers say about its picture.
struct PictureHeader {
  std::pair<int, int> display_key = {};  ///< Sorting stably by it gives display order.
  int temporal_layer = 0;
  bool referenced = true;  ///< Whether other pictures of its layer may be predicted from it.
};

/// Reads the picture headers of H.264, HEVC and MPEG-1, -2 and -4, without decoding. Other codecs' pictures
/// count as referenced and in display order.
class PictureHeaderReader {
 public:
  explicit PictureHeaderReader(AvPointer<AVCodecContext> codec);

  /// Takes every packet, in order.
  PictureHeader read(const AVPacket& packet);

 private:
  void read_units(std::span<const std::uint8_t> bytes, PictureHeader& header) const;

  AvPointer<AVCodecContext> codec_;
  AvPointer<AVCodecParserContext> parser_;
  int length_bytes_ = 0;  ///< Of the prefix of each NAL unit; 0 where start codes separate them.
  int group_ = 0;
};

}  // namespace vtx::detail

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/media/impl/bitstream.ipp>
#endif

#endif
