#ifdef VTX_WITH_FFMPEG

#include <algorithm>
#include <array>

#include <vtx/media/bitstream.hpp>

namespace vtx::detail {

VTX_INLINE bool has_nal_units(AVCodecID codec) {
  return codec == AV_CODEC_ID_H264 || codec == AV_CODEC_ID_HEVC;
}

/// Advances `bytes` past the next NAL unit's prefix or, where its length is known, past the whole unit.
/// Returns bytes that begin with the unit; none if there is no whole one.
VTX_INLINE std::span<const std::uint8_t> next_nal_unit(std::span<const std::uint8_t>& bytes,
                                                       int length_bytes) {
  if (length_bytes == 0) {
    constexpr std::array<std::uint8_t, 3> start_code{0, 0, 1};
    return bytes = {std::ranges::search(bytes, start_code).end(), bytes.end()};
  }
  if (std::ssize(bytes) < length_bytes) return {};
  std::size_t length = 0;
  for (const std::uint8_t byte : bytes.first(length_bytes)) length = length * 256 + byte;
  if (length > bytes.size() - length_bytes) return {};
  const auto unit = bytes.subspan(length_bytes, length);
  bytes = bytes.subspan(length_bytes + length);
  return unit;
}

VTX_INLINE PictureHeaderReader::PictureHeaderReader(AvPointer<AVCodecContext> codec)
    : codec_(std::move(codec)) {
  const AVCodecID id = codec_->codec_id;
  if (has_nal_units(id) || id == AV_CODEC_ID_MPEG1VIDEO || id == AV_CODEC_ID_MPEG2VIDEO ||
      id == AV_CODEC_ID_MPEG4) {
    parser_.reset(av_parser_init(id));
  }
  if (parser_) parser_->flags |= PARSER_FLAG_COMPLETE_FRAMES;

  // ISO 14496-15: the avcC and hvcC records begin with version 1, and hold lengthSizeMinusOne here.
  const int at = id == AV_CODEC_ID_H264 ? 4 : 21;
  if (codec_->extradata_size > at && codec_->extradata[0] == 1) length_bytes_ = codec_->extradata[at] % 4 + 1;
}

VTX_INLINE PictureHeader PictureHeaderReader::read(const AVPacket& packet) {
  if (!parser_) return {};
  std::uint8_t* frame = nullptr;
  int frame_bytes = 0;
  av_parser_parse2(parser_.get(), codec_.get(), &frame, &frame_bytes, packet.data, packet.size,
                   AV_NOPTS_VALUE, AV_NOPTS_VALUE, -1);

  if (!has_nal_units(codec_->codec_id)) {
    // B pictures are shown before the picture that they follow, and nothing refers to them.
    const bool anchor = parser_->pict_type != AV_PICTURE_TYPE_B;
    if (anchor) ++group_;
    return {.display_key = {group_, anchor ? 1 : 0}, .referenced = anchor};
  }
  if (parser_->key_frame == 1) ++group_;  // the picture order count may start again
  PictureHeader header{.display_key = {group_, parser_->output_picture_number}};
  read_units({packet.data, static_cast<std::size_t>(packet.size)}, header);
  return header;
}

// Reads up to the first slice. Any unit before it but a delimiter or SEI message, such as a parameter set,
// is needed by later pictures. H.264 table 7-1 and H.265 table 7-1 list the types.
VTX_INLINE void PictureHeaderReader::read_units(std::span<const std::uint8_t> bytes,
                                                PictureHeader& header) const {
  for (auto unit = next_nal_unit(bytes, length_bytes_); unit.size() >= 2;
       unit = next_nal_unit(bytes, length_bytes_)) {
    if (codec_->codec_id == AV_CODEC_ID_H264) {
      const int type = unit[0] % 32, reference_priority = unit[0] / 32;
      if (type == 6 || type == 9) continue;
      header.referenced = type != 1 || reference_priority != 0;
    } else {
      const int type = unit[0] / 2;
      if (type == 35 || type == 39) continue;
      header.referenced = type > 8 || type % 2 == 1;
      header.temporal_layer = unit[1] % 8 - 1;
    }
    return;
  }
}

}  // namespace vtx::detail

#endif
