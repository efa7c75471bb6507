#include <limits>

#include <vtx/core/error.hpp>
#include <vtx/media/duration.hpp>
#include <vtx/media/player.hpp>
#include <vtx/media/sound.hpp>
#include <vtx/media/sound_track.hpp>

namespace vtx {

#ifdef VTX_WITH_FFMPEG

VTX_INLINE std::vector<float> read_sound(const Clip& clip) {
  // Sound is stored a little apart from its pictures, and a decoder needs a packet to settle.
  constexpr double lead_s = 1;
  try {
    detail::Player player(clip.path, clip.start_s - lead_s, std::numeric_limits<double>::infinity(), 1);
    if (!player.has_sound()) return {};
    const double end_s = clip.end_s ? *clip.end_s : measure_duration_s(clip.path);
    const double length_s = end_s - clip.start_s;
    if (length_s <= 0 || length_s > max_sound_s)
      throw Error("the clip lasts {:.0f} s, and the limit is {} s; cut it into parts", length_s, max_sound_s);
    detail::SoundTrack track(length_s, sound_rate_hz, 1);
    const bool decodable =
        player.listen([&](const AVFrame& sound, double time_s) { track.add(sound, time_s - clip.start_s); });
    if (!decodable) throw Error("FFmpeg cannot decode its sound track");
    player.play_sound_until(end_s);
    return track.channels().front();
  } catch (const Error& failure) {
    throw Error("cannot read the sound of {}: {}", clip.path.string(), failure.what());
  }
}

#else

VTX_INLINE std::vector<float> read_sound(const Clip&) { throw_missing_component("FFMPEG", "Reading sound"); }

#endif

}  // namespace vtx
