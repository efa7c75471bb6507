#pragma once

#ifdef VTX_WITH_FFMPEG

#include <string>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/media/ffmpeg.hpp>
#include <vtx/media/sound_track.hpp>

namespace vtx::detail {

/// Encodes what every browser plays, H.264 and AAC in MP4, into memory. It favours speed over size.
class BrowserVideo {
 public:
  static constexpr int sound_rate = 48'000, sound_channels = 2;

  /// Pictures are like `first`: YUV 4:2:0 of even size.
  BrowserVideo(const AVFrame& first, AVRational frame_rate, bool has_sound, int threads);

  void add(AVFrame& picture);
  /// The file. `sound` is cut to the pictures' length.
  std::string finish(const SoundTrack& sound);

 private:
  struct Track {
    AvPointer<AVCodecContext> codec = {};
    AVStream* stream = nullptr;
  };
  struct MuxerDeleter {
    void operator()(AVFormatContext* muxer) const;
  };

  static AvPointer<AVCodecContext> new_encoder(const char* name);
  Track add_track(AvPointer<AVCodecContext> codec, const char* options);
  /// A null frame flushes.
  void encode(const Track& track, const AVFrame* frame);
  void encode_sound(const SoundTrack& sound);

  std::unique_ptr<AVFormatContext, MuxerDeleter> muxer_;
  Track pictures_, sound_;
  std::int64_t picture_count_ = 0;
};

}  // namespace vtx::detail

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/media/impl/browser_video.ipp>
#endif

#endif
