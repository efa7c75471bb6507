#pragma once

#ifdef VTX_WITH_FFMPEG

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/media/demuxer.hpp>
#include <vtx/media/packet_index.hpp>

namespace vtx::detail {

/// Decodes one video, either guided by its packet index or, where that proves wrong, from start to end.
class FrameDecoder {
 public:
  /// Receives a frame and its place in the timeline.
  using Sink = std::function<void(std::int64_t, AVFrame&)>;

  explicit FrameDecoder(const Path& path);

  const AVStream& stream() const { return demuxer_.stream(); }
  const Timeline& indexed_timeline() const { return index_->timeline; }
  std::int64_t packets_decoded() const { return packets_decoded_; }

  /// Gives `sink` the ascending `frames` of the indexed timeline, once each, decoding only what they need.
  /// False if the decoder reports damage or does not do as the index predicts; what `sink` got is then void.
  bool decode_selected(std::span<const std::int64_t> frames, const Sink& sink);

  /// Gives `sink` every frame until one has been given that is `enough`, and returns the timeline of the
  /// frames that came out. Throws at damage.
  Timeline decode_in_order(const Sink& sink, const std::function<bool(std::int64_t, double)>& enough);

 private:
  /// Packets `first` to `last`, which decode without any other.
  struct Run {
    int first, last;
  };
  /// Receives a frame and the number of its packet.
  using Output = std::function<void(int, AVFrame&)>;

  std::vector<Run> plan(std::span<const std::int64_t> frames) const;
  bool decode_run(Run run, std::span<const std::int64_t> frames, const Sink& sink);
  int first_keyframe() const;

  void open_codec();
  AVPacket& fetch(int number);
  AVPacket* seek_to(int number);
  /// These return FFmpeg's status. After `drain` the decoder is ready for a keyframe.
  int send(int number, const Output& output);
  int drain(const Output& output);
  int receive(const Output& output);

  Demuxer demuxer_;
  std::shared_ptr<const PacketIndex> index_;
  int next_packet_ = 0;
  std::int64_t packets_decoded_ = 0;
  AvPointer<AVCodecContext> codec_;
  AvPointer<AVFrame> frame_ = av_own(av_frame_alloc());
};

}  // namespace vtx::detail

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/media/impl/frame_decoder.ipp>
#endif

#endif
