#ifdef VTX_WITH_FFMPEG

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include <vtx/media/sound_track.hpp>

namespace vtx::detail {

VTX_INLINE SoundTrack::SoundTrack(double length_s, int rate, int channels)
    : rate_(rate), channels_(channels) {
  if (!resampler_) throw std::bad_alloc();
  for (auto& channel : channels_) channel.resize(std::lround(length_s * rate));
}

VTX_INLINE AvPointer<AVFrame> SoundTrack::new_frame() const {
  auto frame = av_own(av_frame_alloc());
  av_channel_layout_default(&frame->ch_layout, static_cast<int>(channels_.size()));
  frame->format = AV_SAMPLE_FMT_FLTP;
  frame->sample_rate = rate_;
  return frame;
}

VTX_INLINE void SoundTrack::add(const AVFrame& sound, double time_s) {
  const auto source = av_own(av_frame_clone(&sound)), converted = new_frame();
  // AVI gives a number of channels and no layout.
  if (source->ch_layout.order == AV_CHANNEL_ORDER_UNSPEC)
    av_channel_layout_default(&source->ch_layout, sound.ch_layout.nb_channels);
  if (swr_convert_frame(resampler_.get(), converted.get(), source.get()) < 0) {
    return swr_close(resampler_.get());  // the format changed, and the next frame sets it anew
  }
  // Timestamps are rounded, and following each would click.
  const std::int64_t stated = std::llround(std::clamp(time_s, -1e6, 1e6) * rate_);
  if (std::abs(stated - next_sample_) > rate_ / 20) next_sample_ = stated;
  const std::int64_t start = std::exchange(next_sample_, next_sample_ + converted->nb_samples);
  const std::int64_t first = std::max<std::int64_t>(start, 0),
                     end = std::min<std::int64_t>(next_sample_, std::ssize(channels_[0]));
  for (std::size_t side = 0; side < channels_.size() && first < end; ++side) {
    std::memcpy(&channels_[side][first], converted->data[side] + (first - start) * sizeof(float),
                (end - first) * sizeof(float));
  }
}

}  // namespace vtx::detail

#endif
