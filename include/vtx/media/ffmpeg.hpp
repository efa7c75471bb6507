#pragma once

// Ownership of FFmpeg's objects, and its errors. Only this folder's implementation includes it.
#ifdef VTX_WITH_FFMPEG

#include <array>
#include <memory>
#include <new>
#include <string_view>

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libswscale/swscale.h>
}

#include <vtx/core/error.hpp>

namespace vtx::detail {

struct AvDeleter {
  void operator()(AVCodecContext* codec) const { avcodec_free_context(&codec); }
  void operator()(AVCodecParserContext* parser) const { av_parser_close(parser); }
  void operator()(AVFormatContext* format) const { avformat_close_input(&format); }
  void operator()(AVFrame* frame) const { av_frame_free(&frame); }
  void operator()(AVIOContext* file) const { avio_close(file); }
  void operator()(AVPacket* packet) const { av_packet_free(&packet); }
  void operator()(SwsContext* scaler) const { sws_free_context(&scaler); }
};

template <class T>
using AvPointer = std::unique_ptr<T, AvDeleter>;

/// Takes what an FFmpeg allocator returned.
template <class T>
AvPointer<T> av_own(T* allocated) {
  if (allocated == nullptr) throw std::bad_alloc();
  return AvPointer<T>(allocated);
}

inline std::string av_reason(int status) {
  std::array<char, AV_ERROR_MAX_STRING_SIZE> reason{};
  av_strerror(status, reason.data(), reason.size());
  return reason.data();
}

/// Throws "`failure` (FFmpeg's reason)" for a negative status.
inline void av_check(int status, std::string_view failure) {
  if (status < 0) throw Error("{} ({})", failure, av_reason(status));
}

/// Faults reach the user as exceptions that name the file, which FFmpeg's own messages do not.
inline void silence_ffmpeg() {
  [[maybe_unused]] static const bool once = (av_log_set_level(AV_LOG_QUIET), true);
}

}  // namespace vtx::detail

#endif
