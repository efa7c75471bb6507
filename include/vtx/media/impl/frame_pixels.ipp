#ifdef VTX_WITH_FFMPEG

#include <array>
#include <cmath>
#include <cstring>
#include <utility>

#include <vtx/media/frame_pixels.hpp>

namespace vtx::detail {

VTX_INLINE const AVFrame& frame_as_rgb(AVFrame& frame) {
  // Kept between clips, as a scaler builds tables for each kind of frame, and a tone map takes seconds.
  thread_local const auto plain_scaler = av_own(sws_alloc_context()),
                          tone_mapper = av_own(sws_alloc_context());
  thread_local const auto rgb = av_own(av_frame_alloc());
  if (rgb->width != frame.width || rgb->height != frame.height || rgb->data[0] == nullptr) {
    av_frame_unref(rgb.get());
    rgb->format = AV_PIX_FMT_RGB24;
    rgb->width = frame.width;
    rgb->height = frame.height;
    av_check(av_frame_get_buffer(rgb.get(), 0), "a frame cannot be allocated");  // padded, as views require
  }

  const bool hdr = frame.color_trc == AVCOL_TRC_SMPTE2084 || frame.color_trc == AVCOL_TRC_ARIB_STD_B67;
  SwsContext* scaler = (hdr ? tone_mapper : plain_scaler).get();
  av_frame_remove_side_data(&frame, AV_FRAME_DATA_DYNAMIC_HDR_PLUS);  // one tone map a video, not one a scene
  // As in decord and PyAV, ordinary video gets its matrix and range applied but keeps its gamut and fields.
  if (!hdr) {
    frame.color_primaries = AVCOL_PRI_BT709;
    frame.color_trc = AVCOL_TRC_BT709;
    av_frame_remove_side_data(&frame, AV_FRAME_DATA_MASTERING_DISPLAY_METADATA);
  }
  if (frame.colorspace == AVCOL_SPC_RESERVED) frame.colorspace = AVCOL_SPC_UNSPECIFIED;
  frame.flags &= ~AV_FRAME_FLAG_INTERLACED;
  rgb->color_primaries = AVCOL_PRI_BT709;
  rgb->color_trc = AVCOL_TRC_BT709;
  scaler->threads = 1;
  scaler->flags = SWS_BICUBIC;
  scaler->intent = SWS_INTENT_PERCEPTUAL;
  av_check(sws_scale_frame(scaler, rgb.get(), &frame), "its colours cannot be converted to RGB");
  return *rgb;
}

/// Applies a display matrix, to the nearest quarter turn. It maps (x, y) to (a x + c y, b x + d y).
VTX_INLINE void turn_upright(PixelView& view, const AVFrameSideData& display_matrix) {
  std::array<std::int32_t, 9> matrix{};
  if (display_matrix.size < sizeof matrix) return;
  std::memcpy(matrix.data(), display_matrix.data, sizeof matrix);
  const double a = matrix[0], b = matrix[1], c = matrix[3], d = matrix[4];
  const bool transposed = std::abs(b) > std::abs(a);
  if (transposed) {
    std::swap(view.width, view.height);
    std::swap(view.x_stride, view.y_stride);
    view.pixel_aspect = 1 / view.pixel_aspect;
  }
  const auto mirror = [&](int length, std::ptrdiff_t& stride) {
    view.origin += (length - 1) * stride;
    stride = -stride;
  };
  if ((transposed ? c : a) < 0) mirror(view.width, view.x_stride);
  if ((transposed ? b : d) < 0) mirror(view.height, view.y_stride);
}

VTX_INLINE PixelView displayed_pixels(AVFrame& frame, const AVStream& stream) {
  const AVFrame& rgb = frame_as_rgb(frame);
  PixelView view{rgb.data[0], rgb.width, rgb.height, 3, rgb.linesize[0]};
  for (const AVRational aspect :
       {frame.sample_aspect_ratio, stream.sample_aspect_ratio}) {  // the container wins
    if (aspect.num > 0 && aspect.den > 0) view.pixel_aspect = av_q2d(aspect);
  }
  // The decoder copies the container's matrix to each frame.
  if (const AVFrameSideData* matrix = av_frame_get_side_data(&frame, AV_FRAME_DATA_DISPLAYMATRIX)) {
    turn_upright(view, *matrix);
  }
  return view;
}

}  // namespace vtx::detail

#endif
