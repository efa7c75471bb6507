#include <algorithm>
#include <cstring>
#include <span>
#include <string_view>

#include <vtx/core/error.hpp>
#include <vtx/media/ffmpeg.hpp>
#include <vtx/media/sound.hpp>
#include <vtx/media/video_writer.hpp>

#ifdef VTX_WITH_FFMPEG

extern "C" {
#include <libavutil/imgutils.h>
#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>
}

namespace vtx {
namespace detail {

/// Encodes into memory.
class VideoEncoder {
 public:
  VideoEncoder(const Path& name, int width, int height, const VideoEncoding& encoding) {
    silence_ffmpeg();
    AVFormatContext* format = nullptr;
    av_check(avformat_alloc_output_context2(&format, nullptr, nullptr, name.filename().c_str()),
             "its extension names no container; try .mp4");
    format_.reset(format);
    format->flags |= AVFMT_FLAG_BITEXACT;
    av_check(avio_open_dyn_buf(&format->pb), "a buffer cannot be allocated");
    open_codec(width, height, encoding);

    stream_ = avformat_new_stream(format, nullptr);
    if (stream_ == nullptr) throw std::bad_alloc();
    stream_->time_base = codec_->time_base;
    stream_->avg_frame_rate = codec_->framerate;
    av_check(avcodec_parameters_from_context(stream_->codecpar, codec_.get()), "the stream cannot be set up");
    const AVStream* sound = encoding.sound.empty() ? nullptr : new_sound_stream();
    av_check(avformat_write_header(format, nullptr), "the container does not take this codec");
    if (sound != nullptr) store_sound(*sound, encoding.sound);
  }

  void add(const Image& image, int number) {
    if (image.width != codec_->width || image.height != codec_->height ||
        image.pixels.size() != std::size_t{3} * image.width * image.height) {
      throw Error("frame {} is {}x{} in {} bytes; expected {}x{} RGB", number, image.width, image.height,
                  image.pixels.size(), codec_->width, codec_->height);
    }
    const auto rgb = new_frame(AV_PIX_FMT_RGB24), coded = new_frame(codec_->pix_fmt);
    av_image_copy_plane(rgb->data[0], rgb->linesize[0], image.pixels.data(), 3 * image.width, 3 * image.width,
                        image.height);
    coded->colorspace = codec_->colorspace;
    coded->color_range = codec_->color_range;
    av_check(sws_scale_frame(scaler_.get(), coded.get(), rgb.get()), "its colours cannot be converted");
    coded->pts = number;
    encode(coded.get());
  }

  /// The file's bytes, which last as long as the encoder.
  std::string_view finish() {
    encode(nullptr);
    av_check(av_write_trailer(format_.get()), "the container cannot be finished");
    std::uint8_t* bytes = nullptr;
    const int size = avio_get_dyn_buf(format_->pb, &bytes);
    return {reinterpret_cast<const char*>(bytes), static_cast<std::size_t>(size)};
  }

 private:
  struct OutputDeleter {
    void operator()(AVFormatContext* format) const {
      std::uint8_t* bytes = nullptr;
      avio_close_dyn_buf(format->pb, &bytes);
      av_free(bytes);
      avformat_free_context(format);
    }
  };

  void open_codec(int width, int height, const VideoEncoding& encoding) {
    const AVCodec* encoder = avcodec_find_encoder_by_name(encoding.encoder.c_str());
    if (encoder == nullptr) throw Error("this build of FFmpeg has no encoder named {}", encoding.encoder);
    codec_ = av_own(avcodec_alloc_context3(encoder));
    codec_->width = width;
    codec_->height = height;
    codec_->pix_fmt = av_get_pix_fmt(encoding.pixel_format.c_str());
    if (codec_->pix_fmt == AV_PIX_FMT_NONE) throw Error("{} is no pixel format", encoding.pixel_format);
    if ((av_pix_fmt_desc_get(codec_->pix_fmt)->flags & AV_PIX_FMT_FLAG_RGB) == 0) {
      codec_->colorspace = AVCOL_SPC_SMPTE170M;  // what readers assume where a codec cannot say
      codec_->color_range = AVCOL_RANGE_MPEG;
    }
    codec_->framerate = av_d2q(encoding.frame_rate, 60'000);
    codec_->time_base = av_inv_q(codec_->framerate);
    codec_->thread_count = 1;
    codec_->flags |= AV_CODEC_FLAG_BITEXACT;
    if ((format_->oformat->flags & AVFMT_GLOBALHEADER) != 0) codec_->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    av_check(av_set_options_string(codec_.get(), encoding.options.c_str(), "=", ":"),
             std::format("{} does not take the options \"{}\"", encoding.encoder, encoding.options));
    av_check(avcodec_open2(codec_.get(), encoder, nullptr),
             std::format("{} cannot encode {}x{} {} at {} frames a second", encoding.encoder, width, height,
                         encoding.pixel_format, encoding.frame_rate));
  }

  const AVStream* new_sound_stream() {
    AVStream* stream = avformat_new_stream(format_.get(), nullptr);
    if (stream == nullptr) throw std::bad_alloc();
    stream->time_base = {1, sound_rate_hz};
    stream->codecpar->codec_type = AVMEDIA_TYPE_AUDIO;
    stream->codecpar->codec_id = AV_CODEC_ID_PCM_F32LE;
    stream->codecpar->sample_rate = sound_rate_hz;
    av_channel_layout_default(&stream->codecpar->ch_layout, 1);
    return stream;
  }

  /// The muxer holds each packet back until the pictures of its time have come.
  void store_sound(const AVStream& stream, std::span<const float> sound) {
    constexpr std::size_t packet_samples = sound_rate_hz / 10;
    const auto packet = av_own(av_packet_alloc());
    for (std::size_t first = 0; first < sound.size(); first += packet_samples) {
      const auto samples = sound.subspan(first, std::min(packet_samples, sound.size() - first));
      av_check(av_new_packet(packet.get(), static_cast<int>(samples.size_bytes())),
               "a packet cannot be allocated");
      std::memcpy(packet->data, samples.data(), samples.size_bytes());
      packet->stream_index = stream.index;
      packet->pts = packet->dts = static_cast<std::int64_t>(first);
      packet->duration = std::ssize(samples);
      av_packet_rescale_ts(packet.get(), {1, sound_rate_hz}, stream.time_base);
      av_check(av_interleaved_write_frame(format_.get(), packet.get()), "the sound cannot be stored");
    }
  }

  AvPointer<AVFrame> new_frame(AVPixelFormat format) const {
    auto frame = av_own(av_frame_alloc());
    frame->format = format;
    frame->width = codec_->width;
    frame->height = codec_->height;
    av_check(av_frame_get_buffer(frame.get(), 0), "a frame cannot be allocated");
    return frame;
  }

  /// A null frame flushes.
  void encode(const AVFrame* frame) {
    av_check(avcodec_send_frame(codec_.get(), frame), "encoding failed");
    const auto packet = av_own(av_packet_alloc());
    while (true) {
      const int status = avcodec_receive_packet(codec_.get(), packet.get());
      if (status == AVERROR(EAGAIN) || status == AVERROR_EOF) return;
      av_check(status, "encoding failed");
      packet->duration = 1;
      av_packet_rescale_ts(packet.get(), codec_->time_base, stream_->time_base);
      av_check(av_interleaved_write_frame(format_.get(), packet.get()), "a frame cannot be stored");
    }
  }

  std::unique_ptr<AVFormatContext, OutputDeleter> format_;
  AVStream* stream_ = nullptr;
  AvPointer<AVCodecContext> codec_;
  AvPointer<SwsContext> scaler_ = av_own(sws_alloc_context());
};

}  // namespace detail

VTX_INLINE void write_video(const Path& path, int count, const std::function<Image(int)>& draw,
                            const VideoEncoding& encoding) {
  try {
    if (count < 1) throw Error("it needs at least one frame");
    const Image first = draw(0);
    detail::VideoEncoder encoder(path, first.width, first.height, encoding);
    encoder.add(first, 0);
    for (int number = 1; number < count; ++number) encoder.add(draw(number), number);
    write_atomically(path, encoder.finish());
  } catch (const Error& error) {
    throw Error("cannot write video {}: {}", path.string(), error.what());
  }
}

}  // namespace vtx

#else

VTX_INLINE void vtx::write_video(const Path&, int, const std::function<Image(int)>&, const VideoEncoding&) {
  throw_missing_component("FFMPEG", "Writing video");
}

#endif
