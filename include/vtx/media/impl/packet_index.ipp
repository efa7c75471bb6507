#ifdef VTX_WITH_FFMPEG

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <ranges>

#include <vtx/media/bitstream.hpp>
#include <vtx/media/packet_index.hpp>

namespace vtx::detail {

/// Times are in seconds, and NaN where the container has none.
struct ScannedPacket {
  std::int64_t file_offset, seek_timestamp;
  double display_s, decode_s, duration_s;
  PictureHeader header;
  int size;
  bool keyframe, hidden;
};

VTX_INLINE std::vector<ScannedPacket> scan_packets(Demuxer& demuxer) {
  const double tick_s = av_q2d(demuxer.stream().time_base);
  const auto seconds = [&](std::int64_t ticks) {
    return ticks == AV_NOPTS_VALUE ? std::numeric_limits<double>::quiet_NaN()
                                   : static_cast<double>(ticks) * tick_s;
  };
  PictureHeaderReader headers(demuxer.codec_context());
  std::vector<ScannedPacket> packets;
  bool cut_short = false, carries_state = false;
  while (const AVPacket* packet = demuxer.next()) {
    if (packets.size() == max_video_packets)
      throw Error("it has over {} frames, the limit", max_video_packets);
    // A packet that brings new parameters or a palette is needed by all later ones, keyframes included.
    const bool brings_state =
        av_packet_get_side_data(packet, AV_PKT_DATA_NEW_EXTRADATA, nullptr) != nullptr ||
        av_packet_get_side_data(packet, AV_PKT_DATA_PALETTE, nullptr) != nullptr;
    carries_state = carries_state || (brings_state && !packets.empty());
    packets.push_back({.file_offset = packet->pos,
                       .seek_timestamp = packet->pts != AV_NOPTS_VALUE ? packet->pts : packet->dts,
                       .display_s = seconds(packet->pts),
                       .decode_s = seconds(packet->dts),
                       .duration_s = seconds(packet->duration),
                       .header = headers.read(*packet),
                       .size = packet->size,
                       .keyframe = (packet->flags & AV_PKT_FLAG_KEY) != 0 && !carries_state,
                       .hidden = (packet->flags & AV_PKT_FLAG_DISCARD) != 0});
    cut_short = (packet->flags & AV_PKT_FLAG_CORRUPT) != 0;
  }
  if (cut_short)
    throw Error("the file is truncated inside frame {}; copy or download it again", packets.size());
  return packets;
}

/// Where the clock steps back or leaps ahead, makes the next part follow on from the last.
VTX_INLINE void close_time_jumps(std::vector<ScannedPacket>& packets) {
  constexpr double longest_pause_s = 60;
  double shift_s = 0, last_decode_s = packets.front().decode_s, end_s = packets.front().display_s;
  for (ScannedPacket& packet : packets) {
    const double step_s = packet.decode_s - last_decode_s;
    if (step_s < 0 || step_s > longest_pause_s) shift_s = end_s - packet.display_s;
    last_decode_s = packet.decode_s;
    packet.decode_s += shift_s;
    packet.display_s += shift_s;
    end_s = std::fmax(end_s, packet.display_s + packet.duration_s);
  }
}

VTX_INLINE bool all_have_time(const std::vector<ScannedPacket>& packets, double ScannedPacket::* time) {
  return std::ranges::all_of(packets,
                             [&](const ScannedPacket& packet) { return std::isfinite(packet.*time); });
}

/// Packet numbers in display order. AVI stores no display times, and files remuxed from it store decoding
/// times in their place, so the bitstream decides unless the container shows reordering itself.
VTX_INLINE std::vector<int> packets_in_display_order(const std::vector<ScannedPacket>& packets) {
  std::vector<int> order(packets.size());
  std::ranges::iota(order, 0);
  if (all_have_time(packets, &ScannedPacket::display_s) &&
      !std::ranges::is_sorted(packets, {}, &ScannedPacket::display_s)) {
    std::ranges::stable_sort(order, {}, [&](int number) { return packets[number].display_s; });
  } else {
    std::ranges::stable_sort(order, {}, [&](int number) { return packets[number].header.display_key; });
  }
  return order;
}

/// Ascending: the container's display times, else its decoding times, else index over rate.
VTX_INLINE std::vector<double> packet_times_s(const std::vector<ScannedPacket>& packets, double rate) {
  std::vector<double> times_s(packets.size());
  for (const auto time : {&ScannedPacket::display_s, &ScannedPacket::decode_s}) {
    if (!all_have_time(packets, time)) continue;
    std::ranges::transform(packets, times_s.begin(), time);
    std::ranges::sort(times_s);
    if (times_s.front() < times_s.back()) return times_s;
  }
  for (std::size_t i = 0; i < times_s.size(); ++i) times_s[i] = static_cast<double>(i) / rate;
  return times_s;
}

VTX_INLINE Timeline timeline_from_times(std::vector<double> times_s, double stated_rate,
                                        double last_duration_s) {
  const double first_s = times_s.front();
  for (double& time_s : times_s) time_s -= first_s;
  const double span_s = times_s.back(), steps = static_cast<double>(times_s.size() - 1);
  // Stated values are exact where timestamps are rounded, so they win when the two agree.
  constexpr double rounding_s = 2e-3;
  const bool rate_agrees = span_s == 0 || std::abs(steps / stated_rate - span_s) < rounding_s;
  const double rate = rate_agrees ? stated_rate : steps / span_s;
  const bool last_differs = last_duration_s > 0 && std::abs(last_duration_s - 1 / rate) > rounding_s;
  return {std::move(times_s), rate, span_s + (last_differs ? last_duration_s : 1 / rate)};
}

VTX_INLINE PacketIndex index_packets(Demuxer& demuxer) {
  demuxer.check_complete();
  std::vector<ScannedPacket> scanned = scan_packets(demuxer);
  if (scanned.empty()) throw Error("its video stream has no frames");
  if (demuxer.allows_time_jumps()) close_time_jumps(scanned);
  if (std::ranges::none_of(scanned, &ScannedPacket::keyframe)) scanned.front().keyframe = true;

  // A bare stream has no container to state a rate, but its codec may.
  const AVStream& stream = demuxer.stream();
  const AVRational header_rate =
      stream.codecpar->framerate.num > 0 ? stream.codecpar->framerate : stream.avg_frame_rate;
  constexpr double default_rate = 25;  // FFmpeg's
  const double stated_rate = header_rate.num > 0 && header_rate.den > 0 ? av_q2d(header_rate) : default_rate;
  const std::vector<int> order = packets_in_display_order(scanned);
  const std::vector<double> times_s = packet_times_s(scanned, stated_rate);
  const int top_layer = std::ranges::max(scanned | std::views::transform([](const ScannedPacket& packet) {
                                           return packet.header.temporal_layer;
                                         }));

  PacketIndex index;
  index.packets.resize(scanned.size());
  std::vector<double> shown_s;
  int entry = -1;
  for (std::size_t place = 0; place < order.size(); ++place) {
    // Going by display order gives the leading pictures of an open group the keyframe before their own.
    const int number = order[place];
    const ScannedPacket& packet = scanned[number];
    if (packet.keyframe) entry = number;
    const bool shown = entry >= 0 && entry <= number && !packet.hidden;
    index.packets[number] = {
        .file_offset = packet.file_offset,
        .seek_timestamp = packet.seek_timestamp,
        .size = packet.size,
        .frame = shown ? static_cast<int>(shown_s.size()) : -1,
        .entry = entry,
        .referenced = packet.header.referenced || packet.header.temporal_layer < top_layer};
    if (!shown) continue;
    index.packet_of_frame.push_back(number);
    shown_s.push_back(times_s[place]);
  }
  if (shown_s.empty()) throw Error("its video stream shows no frames");
  index.timeline =
      timeline_from_times(std::move(shown_s), stated_rate, scanned[index.packet_of_frame.back()].duration_s);
  return index;
}

}  // namespace vtx::detail

#endif
