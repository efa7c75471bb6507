#ifdef VTX_WITH_FFMPEG

#include <algorithm>
#include <cstring>
#include <utility>

extern "C" {
#include <libavutil/opt.h>
}

#include <vtx/media/browser_video.hpp>

namespace vtx::detail {

VTX_INLINE void BrowserVideo::MuxerDeleter::operator()(AVFormatContext* muxer) const {
  std::uint8_t* written = nullptr;
  avio_close_dyn_buf(muxer->pb, &written);
  avformat_free_context(muxer);
  av_free(written);
}

VTX_INLINE AvPointer<AVCodecContext> BrowserVideo::new_encoder(const char* name) {
  const AVCodec* encoder = avcodec_find_encoder_by_name(name);
  if (encoder == nullptr) throw Error("this build of FFmpeg has no encoder named {}", name);
  return av_own(avcodec_alloc_context3(encoder));
}

VTX_INLINE BrowserVideo::BrowserVideo(const AVFrame& first, AVRational frame_rate, bool has_sound,
                                      int threads) {
  AVFormatContext* muxer = nullptr;
  av_check(avformat_alloc_output_context2(&muxer, nullptr, "mp4", nullptr), "FFmpeg cannot write MP4");
  muxer_.reset(muxer);
  av_check(avio_open_dyn_buf(&muxer->pb), "a buffer cannot be allocated");

  auto h264 = new_encoder("libx264");
  h264->width = first.width;
  h264->height = first.height;
  h264->pix_fmt = AV_PIX_FMT_YUV420P;
  h264->colorspace = first.colorspace;
  h264->color_range = first.color_range;
  h264->framerate = frame_rate;
  h264->time_base = av_inv_q(frame_rate);
  h264->thread_count = threads;
  pictures_ = add_track(std::move(h264), "preset=ultrafast:crf=23:g=30:maxrate=6M:bufsize=6M");
  if (has_sound) {
    auto aac = new_encoder("aac");
    av_channel_layout_default(&aac->ch_layout, sound_channels);
    aac->sample_fmt = AV_SAMPLE_FMT_FLTP;
    aac->sample_rate = sound_rate;
    aac->time_base = {1, sound_rate};
    sound_ = add_track(std::move(aac), "aac_coder=fast:b=128k");
  }
  av_check(avformat_write_header(muxer, nullptr), "the MP4 file cannot be started");
}

VTX_INLINE BrowserVideo::Track BrowserVideo::add_track(AvPointer<AVCodecContext> codec, const char* options) {
  codec->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
  av_check(av_set_options_string(codec.get(), options, "=", ":"), "an encoder refuses its options");
  av_check(avcodec_open2(codec.get(), nullptr, nullptr), "an encoder cannot be opened");
  AVStream* stream = avformat_new_stream(muxer_.get(), nullptr);
  if (stream == nullptr) throw std::bad_alloc();
  stream->time_base = codec->time_base;
  av_check(avcodec_parameters_from_context(stream->codecpar, codec.get()), "a stream cannot be set up");
  return {std::move(codec), stream};
}

VTX_INLINE void BrowserVideo::encode(const Track& track, const AVFrame* frame) {
  const auto packet = av_own(av_packet_alloc());
  int status = avcodec_send_frame(track.codec.get(), frame);
  while (status >= 0 && (status = avcodec_receive_packet(track.codec.get(), packet.get())) >= 0) {
    packet->stream_index = track.stream->index;
    packet->duration = std::max<std::int64_t>(packet->duration, 1);
    av_packet_rescale_ts(packet.get(), track.codec->time_base, track.stream->time_base);
    status = av_interleaved_write_frame(muxer_.get(), packet.get());
  }
  if (status != AVERROR(EAGAIN) && status != AVERROR_EOF) av_check(status, "encoding failed");
}

VTX_INLINE void BrowserVideo::add(AVFrame& picture) {
  picture.pts = picture_count_++;
  encode(pictures_, &picture);
}

VTX_INLINE void BrowserVideo::encode_sound(const SoundTrack& sound) {
  const std::int64_t samples = std::min<std::int64_t>(
      av_rescale_q(picture_count_, pictures_.codec->time_base, sound_.codec->time_base),
      std::ssize(sound.channels()[0]));
  for (std::int64_t first = 0; first < samples; first += sound_.codec->frame_size) {
    const auto frame = sound.new_frame();
    frame->pts = first;
    frame->nb_samples = static_cast<int>(std::min<std::int64_t>(sound_.codec->frame_size, samples - first));
    av_check(av_frame_get_buffer(frame.get(), 0), "a frame cannot be allocated");
    for (std::size_t side = 0; side < sound.channels().size(); ++side)
      std::memcpy(frame->data[side], &sound.channels()[side][first], frame->nb_samples * sizeof(float));
    encode(sound_, frame.get());
  }
  encode(sound_, nullptr);
}

VTX_INLINE std::string BrowserVideo::finish(const SoundTrack& sound) {
  encode(pictures_, nullptr);
  if (sound_.codec) encode_sound(sound);
  av_check(av_write_trailer(muxer_.get()), "the MP4 file cannot be finished");
  std::uint8_t* written = nullptr;
  const int size = avio_get_dyn_buf(muxer_->pb, &written);
  return {written, written + size};
}

}  // namespace vtx::detail

#endif
