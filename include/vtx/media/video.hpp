#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/media/clip.hpp>
#include <vtx/media/frames.hpp>
#include <vtx/media/resize.hpp>
#include <vtx/media/timeline.hpp>

namespace vtx {

/// For cache keys. It changes whenever read_frames may give other pixels for the same arguments.
inline constexpr std::string_view video_decoder_version = "ffmpeg-1";

/// Chooses frames by their index in the timeline: ascending, repeats allowed. It is asked again, with the
/// true timeline, if decoding shows that the container described its frames wrongly.
using FramePicker = std::function<std::vector<std::int64_t>(const Timeline&)>;

/// The picked frames as a player shows them (upright, square pixels, HDR tone-mapped), resized. Only what
/// they depend on is decoded, yet they equal those of decoding the whole file. Damage to any of that is an
/// Error, never a blank or patched-up frame. Thread-safe and single-threaded: run one clip a core.
/// A file of stored frames reads as a video of just those.
Frames read_frames(const Clip& clip, const FramePicker& pick, const Resize& options);

/// Throws what read_frames would for a missing, empty, truncated or unreadable file, one without video, or a
/// range past the end. It decodes one frame only, so it cannot see damage inside later ones.
void check_video(const Clip& clip);

/// How many times this process has called read_frames.
std::int64_t videos_decoded();

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/media/impl/video.ipp>
#endif
