#include <algorithm>
#include <cmath>
#include <cstring>

#include <vtx/core/error.hpp>
#include <vtx/core/parallel.hpp>
#include <vtx/media/browser_video.hpp>
#include <vtx/media/frame_pixels.hpp>
#include <vtx/media/player.hpp>
#include <vtx/media/preview.hpp>

#ifdef VTX_WITH_FFMPEG

namespace vtx {
namespace detail {

/// Brings frames, as they are displayed, to one size and format. The first frame decides the size.
class PreviewScaler {
 public:
  PreviewScaler(AVPixelFormat format, int max_side) : format_(format), max_side_(max_side) {
    scaler_->flags = SWS_BILINEAR;
    scaler_->threads = 1;
  }

  AvPointer<AVFrame> scale(AVFrame& frame, const AVStream& stream) {
    const PixelView view = displayed_pixels(frame, stream);
    if (width_ == 0) {
      const double wide = view.width * view.pixel_aspect, high = view.height;
      const double factor = std::min(1.0, max_side_ / std::max(wide, high));
      const auto even = [&](double side) {
        return 2 * std::max(1, static_cast<int>(side * factor / 2 + 0.25));
      };
      width_ = even(wide);
      height_ = even(high);
    }
    auto scaled = allocate(format_, width_, height_);
    if (format_ != AV_PIX_FMT_RGB24) {
      scaled->colorspace = AVCOL_SPC_SMPTE170M;
      scaled->color_range = AVCOL_RANGE_MPEG;
    }
    av_check(sws_scale_frame(scaler_.get(), scaled.get(), &upright(view)), "a frame cannot be scaled");
    return scaled;
  }

 private:
  static AvPointer<AVFrame> allocate(AVPixelFormat format, int width, int height) {
    auto picture = av_own(av_frame_alloc());
    picture->width = width;
    picture->height = height;
    picture->format = format;
    av_check(av_frame_get_buffer(picture.get(), 0), "a frame cannot be allocated");
    return picture;
  }

  const AVFrame& upright(const PixelView& view) {
    if (!rgb_ || rgb_->width != view.width || rgb_->height != view.height)
      rgb_ = allocate(AV_PIX_FMT_RGB24, view.width, view.height);
    for (std::ptrdiff_t y = 0; y < view.height; ++y) {
      std::uint8_t* to = rgb_->data[0] + y * rgb_->linesize[0];
      const std::uint8_t* from = view.origin + y * view.y_stride;
      if (view.x_stride == 3) {
        std::copy_n(from, 3 * view.width, to);
      } else {
        for (std::ptrdiff_t x = 0; x < view.width; ++x) std::memcpy(to + 3 * x, from + x * view.x_stride, 3);
      }
    }
    return *rgb_;
  }

  AVPixelFormat format_;
  int max_side_, width_ = 0, height_ = 0;
  AvPointer<SwsContext> scaler_ = av_own(sws_alloc_context());
  AvPointer<AVFrame> rgb_;
};

/// The video's own, or a whole fraction of it, so that motion stays even.
VTX_INLINE AVRational preview_frame_rate(const AVStream& stream) {
  const double stated = av_q2d(stream.avg_frame_rate);
  if (!std::isfinite(stated) || stated < 1) return {25, 1};
  return av_d2q(stated / std::ceil(stated / 30.5), 60'000);
}

VTX_INLINE AVFrame& first_preview_frame(Player& player, double time_s) {
  AVFrame* frame = player.frame_at(time_s);
  if (frame == nullptr) throw Error("no frame can be decoded near {:.1f} s", time_s);
  return *frame;
}

}  // namespace detail

VTX_INLINE Image read_still(const Path& video, double earliest_s, double latest_s, int max_side) try {
  detail::Player player(video, latest_s, preview_time_limit_s, 1);
  const auto scaled = detail::PreviewScaler(AV_PIX_FMT_RGB24, max_side)
                          .scale(detail::first_preview_frame(player, earliest_s), player.stream());
  Image still = Image::black(scaled->width, scaled->height);
  for (int y = 0; y < still.height; ++y)
    std::copy_n(scaled->data[0] + y * scaled->linesize[0], 3 * still.width, still.pixel(0, y));
  return still;
} catch (const Error& error) {
  throw Error("cannot show video {}: {}", video.string(), error.what());
}

VTX_INLINE std::string transcode_excerpt(const Path& video, double start_s, double length_s,
                                         int max_side) try {
  const int threads = std::min(thread_count(), 4);
  detail::Player player(video, start_s, preview_time_limit_s, threads);
  detail::SoundTrack sound(length_s, detail::BrowserVideo::sound_rate, detail::BrowserVideo::sound_channels);
  const bool has_sound =
      player.listen([&](const AVFrame& samples, double time_s) { sound.add(samples, time_s - start_s); });
  detail::PreviewScaler scaler(AV_PIX_FMT_YUV420P, max_side);
  const auto first = scaler.scale(detail::first_preview_frame(player, start_s), player.stream());
  const AVRational rate = detail::preview_frame_rate(player.stream());
  detail::BrowserVideo excerpt(*first, rate, has_sound, threads);
  excerpt.add(*first);
  for (int number = 1; number < length_s * av_q2d(rate); ++number) {
    // A little late, so that rounded timestamps neither repeat nor drop frames.
    AVFrame* frame = player.frame_at(start_s + (number + 0.25) / av_q2d(rate));
    if (frame == nullptr) break;
    excerpt.add(*scaler.scale(*frame, player.stream()));
  }
  return excerpt.finish(sound);
} catch (const Error& error) {
  throw Error("cannot play video {}: {}", video.string(), error.what());
}

}  // namespace vtx

#else

VTX_INLINE vtx::Image vtx::read_still(const Path&, double, double, int) {
  throw_missing_component("FFMPEG", "Showing video");
}

VTX_INLINE std::string vtx::transcode_excerpt(const Path&, double, double, int) {
  throw_missing_component("FFMPEG", "Playing video");
}

#endif
