#pragma once

#ifdef VTX_WITH_FFMPEG

#include <cstdint>
#include <memory>
#include <vector>

extern "C" {
#include <libswresample/swresample.h>
}

#include <vtx/core/config.hpp>
#include <vtx/media/ffmpeg.hpp>

namespace vtx::detail {

/// Collects a stretch of sound at one rate and number of channels, whatever its own. It starts as silence.
class SoundTrack {
 public:
  SoundTrack(double length_s, int rate, int channels);
  /// `time_s` counts from the start of the stretch; what falls outside it is dropped.
  void add(const AVFrame& sound, double time_s);
  const std::vector<std::vector<float>>& channels() const { return channels_; }

  /// Gives a frame this track's layout, format and rate.
  AvPointer<AVFrame> new_frame() const;

 private:
  struct ResamplerDeleter {
    void operator()(SwrContext* resampler) const { swr_free(&resampler); }
  };
  std::unique_ptr<SwrContext, ResamplerDeleter> resampler_{swr_alloc()};
  int rate_;
  std::vector<std::vector<float>> channels_;
  std::int64_t next_sample_ = 0;
};

}  // namespace vtx::detail

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/media/impl/sound_track.ipp>
#endif

#endif
