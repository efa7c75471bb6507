#pragma once

#include <string>
#include <string_view>

#include <vtx/core/config.hpp>
#include <vtx/media/clip.hpp>
#include <vtx/media/frames.hpp>
#include <vtx/media/resize.hpp>

// A clip's frames, sampled and resized already, in a file that stands in for its video where there is no
// FFmpeg. docs/formats.md describes it.
namespace vtx {

inline constexpr std::string_view stored_frames_extension = ".frames";

/// The sampler's name and the resizing, in words.
std::string describe_framing(std::string_view sampler, const Resize& resize);

struct StoredFrames {
  Frames frames;
  std::string framing;  ///< from describe_framing
};

bool holds_stored_frames(const Path& path);
void write_stored_frames(const Path& path, const StoredFrames& stored);
/// Throws for a damaged file, and for a clip that is only part of it.
StoredFrames read_stored_frames(const Clip& clip);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/media/impl/stored_frames.ipp>
#endif
