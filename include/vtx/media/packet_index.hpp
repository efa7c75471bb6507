#pragma once

#ifdef VTX_WITH_FFMPEG

#include <cstdint>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/media/demuxer.hpp>
#include <vtx/media/timeline.hpp>

namespace vtx::detail {

inline constexpr int max_video_packets = 10'000'000;

struct IndexedPacket {
  std::int64_t file_offset, seek_timestamp;
  int size;
  int frame;  ///< Its picture's place in the timeline. Pictures that are never shown are negative.
  int entry;  ///< The keyframe packet from which decoding reaches it; negative if there is none.
  bool referenced;
};

/// What a pass over a video's packets tells without decoding them. The header's frame count and duration
/// play no part.
struct PacketIndex {
  std::vector<IndexedPacket> packets;  ///< In decoding order.
  std::vector<int> packet_of_frame;
  Timeline timeline;
};

/// Reads a fresh demuxer to its end. Throws for a truncated file or one without frames.
PacketIndex index_packets(Demuxer& demuxer);

}  // namespace vtx::detail

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/media/impl/packet_index.ipp>
#endif

#endif
