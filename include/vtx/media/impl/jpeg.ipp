#include <algorithm>
#include <cmath>

#include <vtx/core/error.hpp>
#include <vtx/media/ffmpeg.hpp>
#include <vtx/media/jpeg.hpp>

#ifdef VTX_WITH_FFMPEG

extern "C" {
#include <libavutil/imgutils.h>
}

namespace vtx {
namespace detail {

/// JFIF's colours: BT.601 at full range.
VTX_INLINE AvPointer<AVFrame> jpeg_frame(const Image& image) {
  const auto rgb = av_own(av_frame_alloc());
  rgb->format = AV_PIX_FMT_RGB24;
  rgb->width = image.width;
  rgb->height = image.height;
  av_check(av_frame_get_buffer(rgb.get(), 0), "a picture cannot be allocated");
  av_image_copy_plane(rgb->data[0], rgb->linesize[0], image.pixels.data(), 3 * image.width, 3 * image.width,
                      image.height);
  auto frame = av_own(av_frame_alloc());
  frame->format = AV_PIX_FMT_YUV420P;
  frame->width = image.width;
  frame->height = image.height;
  frame->colorspace = AVCOL_SPC_BT470BG;
  frame->color_range = AVCOL_RANGE_JPEG;
  av_check(sws_scale_frame(av_own(sws_alloc_context()).get(), frame.get(), rgb.get()),
           "a picture's colours cannot be converted");
  return frame;
}

}  // namespace detail

VTX_INLINE std::string encode_jpeg(const Image& image, int quality) {
  if (quality < 1 || quality > 100) throw Error("JPEG quality must be from 1 to 100, not {}", quality);
  if (image.width < 1 || image.height < 1 ||
      image.pixels.size() != std::size_t{3} * image.width * image.height)
    throw Error("cannot make a JPEG of {}x{} pixels from {} bytes", image.width, image.height,
                image.pixels.size());
  detail::silence_ffmpeg();
  const auto frame = detail::jpeg_frame(image);
  // libjpeg's scale for its tables, of which FFmpeg's quantiser 12 is about the whole.
  const double scale = quality < 50 ? 50.0 / quality : 2 - quality / 50.0;
  frame->quality = FF_QP2LAMBDA * std::clamp(static_cast<int>(std::lround(12 * scale)), 2, 31);

  const auto codec = detail::av_own(avcodec_alloc_context3(avcodec_find_encoder(AV_CODEC_ID_MJPEG)));
  codec->width = image.width;
  codec->height = image.height;
  codec->pix_fmt = AV_PIX_FMT_YUV420P;
  codec->color_range = AVCOL_RANGE_JPEG;
  codec->time_base = {1, 1};
  codec->flags |= AV_CODEC_FLAG_QSCALE | AV_CODEC_FLAG_BITEXACT;
  detail::av_check(avcodec_open2(codec.get(), nullptr, nullptr), "the JPEG encoder cannot be opened");
  const auto packet = detail::av_own(av_packet_alloc());
  detail::av_check(avcodec_send_frame(codec.get(), frame.get()), "a JPEG cannot be encoded");
  detail::av_check(avcodec_receive_packet(codec.get(), packet.get()), "a JPEG cannot be encoded");
  return {packet->data, packet->data + packet->size};
}

}  // namespace vtx

#else

VTX_INLINE std::string vtx::encode_jpeg(const Image&, int) {
  throw_missing_component("FFMPEG", "Writing a JPEG");
}

#endif
