#include <algorithm>

#include <vtx/core/error.hpp>
#include <vtx/media/demuxer.hpp>
#include <vtx/media/duration.hpp>
#include <vtx/media/video.hpp>

namespace vtx {

VTX_INLINE double measure_duration_s(const Path& video) {
  double duration_s = 0;
  const FramePicker no_frames = [&](const Timeline& timeline) {
    duration_s = timeline.duration_s;
    return std::vector<std::int64_t>();
  };
  read_frames({video}, no_frames, {});
  return duration_s;
}

#ifdef VTX_WITH_FFMPEG

VTX_INLINE double stated_duration_s(const Path& video) {
  try {
    const detail::Demuxer demuxer(video);
    const AVStream& stream = demuxer.stream();
    // An unknown duration is a large negative number.
    return std::max({0.0, static_cast<double>(stream.duration) * av_q2d(stream.time_base),
                     static_cast<double>(demuxer.format().duration) / AV_TIME_BASE});
  } catch (const Error&) {
    return 0;
  }
}

#else

VTX_INLINE double stated_duration_s(const Path&) { throw_missing_component("FFMPEG", "Reading video"); }

#endif

}  // namespace vtx
