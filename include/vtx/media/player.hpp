#pragma once

#ifdef VTX_WITH_FFMPEG

#include <functional>

#include <vtx/core/config.hpp>
#include <vtx/core/progress.hpp>
#include <vtx/media/demuxer.hpp>

namespace vtx::detail {

/// Plays a video from some point, as a player does: it seeks by the container's timestamps and carries on
/// past damage. So it starts at once in a file of any size, where FrameDecoder is exact but scans the file
/// first.
class Player {
 public:
  /// Receives decoded sound and its time.
  using SoundSink = std::function<void(const AVFrame&, double)>;

  /// Times count from the first frame. Playing ends after `time_limit_s` of work.
  Player(const Path& path, double start_s, double time_limit_s, int threads);

  const AVStream& stream() const { return demuxer_.stream(); }

  /// Sends the sound to `sink` as frames are read. False if there is none that can be decoded.
  bool listen(SoundSink sink);
  /// After `listen`, in place of reading frames: sends the sound up to `time_s`, and decodes no picture.
  void play_sound_until(double time_s);
  /// Whether the file has a sound track, even one that cannot be decoded.
  bool has_sound() const;

  /// The first frame that the seek led to, if it shows after `time_s`; else the one on display then. Null
  /// past the end. Times must not decrease, and the frame lasts until the next call.
  AVFrame* frame_at(double time_s);

 private:
  static AvPointer<AVCodecContext> open_decoder(const AVStream& source, int threads);
  double seconds(std::int64_t timestamp, const AVStream& source) const;
  bool decode_upcoming();
  void feed();
  void decode_sound();

  Demuxer demuxer_;
  double origin_s_ = 0, time_limit_s_;
  Stopwatch watch_;
  AvPointer<AVCodecContext> picture_decoder_, sound_decoder_;
  AVStream* sound_stream_ = nullptr;
  SoundSink sound_sink_;
  AvPointer<AVPacket> packet_ = av_own(av_packet_alloc());
  AvPointer<AVFrame> shown_ = av_own(av_frame_alloc()), upcoming_ = av_own(av_frame_alloc());
  double upcoming_s_ = 0, upcoming_end_s_ = 0;
  bool awaits_keyframe_ = false, has_upcoming_ = false;
};

}  // namespace vtx::detail

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/media/impl/player.ipp>
#endif

#endif
