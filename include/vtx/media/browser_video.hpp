#pragma once

#ifdef VTX_WITH_FFMPEG

#include <array>
#include <string>
#include <vector>

extern "C" {
#include <libswresample/swresample.h>
}

#include <vtx/core/config.hpp>
#include <vtx/media/ffmpeg.hpp>

namespace vtx::detail {

/// Collects a stretch of sound as stereo, whatever its layout and rate.
class SoundTrack {
 public:
  static constexpr int rate = 48'000;

  explicit SoundTrack(double length_s);
  /// `time_s` counts from the start of the stretch; what falls outside it is dropped.
  void add(const AVFrame& sound, double time_s);
  const std::array<std::vector<float>, 2>& channels() const { return channels_; }

  /// Gives a frame this track's layout, format and rate.
  static AvPointer<AVFrame> new_frame();

 private:
  struct ResamplerDeleter {
    void operator()(SwrContext* resampler) const { swr_free(&resampler); }
  };
  std::unique_ptr<SwrContext, ResamplerDeleter> resampler_{swr_alloc()};
  std::array<std::vector<float>, 2> channels_;
  std::int64_t next_sample_ = 0;
};

/// Encodes what every browser plays, H.264 and AAC in MP4, into memory. It favours speed over size.
class BrowserVideo {
 public:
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
