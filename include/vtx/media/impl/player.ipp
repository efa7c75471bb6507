#ifdef VTX_WITH_FFMPEG

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include <vtx/media/player.hpp>
#include <vtx/media/timeline.hpp>

namespace vtx::detail {

VTX_INLINE Player::Player(const Path& path, double start_s, double time_limit_s, int threads)
    : demuxer_(path), time_limit_s_(time_limit_s), picture_decoder_(open_decoder(stream(), threads)) {
  if (!picture_decoder_) throw Error("FFmpeg cannot decode its video stream");
  if (stream().start_time != AV_NOPTS_VALUE) origin_s_ = seconds(stream().start_time, stream());
  // Broadcast formats have no list of keyframes, so a seek lands between two and the next must come in time.
  const double seek_s = start_s - (demuxer_.allows_time_jumps() ? 10 : 0);
  awaits_keyframe_ =
      seek_s > 0 && demuxer_.seek(std::llround((origin_s_ + seek_s) / av_q2d(stream().time_base)));
}

VTX_INLINE AvPointer<AVCodecContext> Player::open_decoder(const AVStream& source, int threads) {
  const AVCodec* decoder = avcodec_find_decoder(source.codecpar->codec_id);
  if (decoder == nullptr) return nullptr;
  auto codec = av_own(avcodec_alloc_context3(decoder));
  if (avcodec_parameters_to_context(codec.get(), source.codecpar) < 0) return nullptr;
  codec->pkt_timebase = source.time_base;
  codec->max_pixels = max_frame_pixels;
  codec->thread_count = threads;
  return avcodec_open2(codec.get(), decoder, nullptr) < 0 ? nullptr : std::move(codec);
}

VTX_INLINE double Player::seconds(std::int64_t timestamp, const AVStream& source) const {
  return static_cast<double>(timestamp) * av_q2d(source.time_base) - origin_s_;
}

VTX_INLINE bool Player::listen(SoundSink sink) {
  sound_sink_ = std::move(sink);
  for (AVStream* candidate : std::span(demuxer_.format().streams, demuxer_.format().nb_streams)) {
    if (candidate->codecpar->codec_type != AVMEDIA_TYPE_AUDIO) continue;
    sound_decoder_ = open_decoder(*candidate, 1);
    if (!sound_decoder_) continue;
    sound_stream_ = candidate;
    sound_stream_->discard = AVDISCARD_DEFAULT;
    return true;
  }
  return false;
}

VTX_INLINE void Player::decode_sound() {
  const auto sound = av_own(av_frame_alloc());
  avcodec_send_packet(sound_decoder_.get(), packet_.get());
  while (avcodec_receive_frame(sound_decoder_.get(), sound.get()) >= 0) {
    if (sound->best_effort_timestamp != AV_NOPTS_VALUE)
      sound_sink_(*sound, seconds(sound->best_effort_timestamp, *sound_stream_));
  }
}

VTX_INLINE void Player::play_sound_until(double time_s) {
  AVFormatContext& format = demuxer_.format();
  format.streams[stream().index]->discard = AVDISCARD_ALL;
  for (; av_read_frame(&format, packet_.get()) >= 0; av_packet_unref(packet_.get())) {
    if (packet_->stream_index != sound_stream_->index || packet_->size == 0) continue;
    decode_sound();
    if (packet_->pts != AV_NOPTS_VALUE && seconds(packet_->pts, *sound_stream_) > time_s) return;
  }
}

VTX_INLINE bool Player::has_sound() const {
  return std::ranges::any_of(
      std::span(demuxer_.format().streams, demuxer_.format().nb_streams),
      [](const AVStream* each) { return each->codecpar->codec_type == AVMEDIA_TYPE_AUDIO; });
}

VTX_INLINE void Player::feed() {
  av_packet_unref(packet_.get());
  if (av_read_frame(&demuxer_.format(), packet_.get()) < 0) {
    avcodec_send_packet(picture_decoder_.get(), nullptr);
  } else if (packet_->size == 0) {
    return;  // a dropped frame, which a decoder would take for the end
  } else if (sound_stream_ != nullptr && packet_->stream_index == sound_stream_->index) {
    decode_sound();
  } else if (packet_->stream_index == stream().index) {
    awaits_keyframe_ = awaits_keyframe_ && (packet_->flags & AV_PKT_FLAG_KEY) == 0;
    if (!awaits_keyframe_) avcodec_send_packet(picture_decoder_.get(), packet_.get());
  }
}

VTX_INLINE bool Player::decode_upcoming() {
  while (true) {
    const int status = avcodec_receive_frame(picture_decoder_.get(), upcoming_.get());
    if (status == AVERROR_EOF || watch_.seconds() > time_limit_s_) return false;
    if (status >= 0) break;
    feed();
  }
  const std::int64_t timestamp = upcoming_->best_effort_timestamp;
  upcoming_s_ = timestamp == AV_NOPTS_VALUE ? upcoming_end_s_ : seconds(timestamp, stream());
  constexpr double usual_frame_s = 0.04;
  const double frame_s = static_cast<double>(upcoming_->duration) * av_q2d(stream().time_base);
  upcoming_end_s_ = upcoming_s_ + (frame_s > 0 ? frame_s : usual_frame_s);
  return true;
}

VTX_INLINE AVFrame* Player::frame_at(double time_s) {
  const auto advance = [&] {
    std::swap(shown_, upcoming_);
    has_upcoming_ = decode_upcoming();
  };
  const bool is_first = shown_->data[0] == nullptr;
  if (is_first) {
    if (!decode_upcoming()) return nullptr;
    advance();
  }
  while (has_upcoming_ && upcoming_s_ <= time_s + timestamp_tolerance_s) advance();
  return is_first || has_upcoming_ || time_s < upcoming_end_s_ ? shown_.get() : nullptr;
}

}  // namespace vtx::detail

#endif
