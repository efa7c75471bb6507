#pragma once

#ifdef VTX_WITH_FFMPEG

#include <cstdint>

#include <vtx/core/config.hpp>
#include <vtx/io/files.hpp>
#include <vtx/media/ffmpeg.hpp>

namespace vtx::detail {

inline constexpr std::int64_t max_frame_pixels = std::int64_t{8192} * 8192;

/// The packets of a file's video stream. It reads that one file, whatever the file refers to. Errors give the
/// cause alone; the caller names the file.
class Demuxer {
 public:
  explicit Demuxer(Path path);

  AVFormatContext& format() const { return *format_; }
  const AVStream& stream() const { return *stream_; }
  /// Whether timestamps may start again part-way, as in joined broadcast recordings.
  bool allows_time_jumps() const { return (format_->iformat->flags & AVFMT_TS_DISCONT) != 0; }

  /// A context that knows the stream's parameters and is not open yet.
  AvPointer<AVCodecContext> codec_context() const;

  /// Valid until the next call; null at the end.
  AVPacket* next();

  /// Moves to the last keyframe at or before `timestamp`, as nearly as the container can.
  bool seek(std::int64_t timestamp);
  void rewind();

  /// Throws if the container's own sizes or offsets run past the end of the file.
  void check_complete() const;

 private:
  void open();
  void choose_stream();

  Path path_;
  AvPointer<AVIOContext> file_;
  AvPointer<AVFormatContext> format_;
  AVStream* stream_ = nullptr;
  AvPointer<AVPacket> packet_ = av_own(av_packet_alloc());
};

}  // namespace vtx::detail

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/media/impl/demuxer.ipp>
#endif

#endif
