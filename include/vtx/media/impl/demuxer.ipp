#ifdef VTX_WITH_FFMPEG

#include <algorithm>
#include <bit>
#include <span>
#include <utility>
#include <vector>

#include <vtx/media/demuxer.hpp>

namespace vtx::detail {

/// A Matroska element's size; 0 if the writer left it unknown.
VTX_INLINE std::int64_t read_ebml_size(AVIOContext* file) {
  const auto lead = static_cast<std::uint8_t>(avio_r8(file));
  const int more_bytes = std::min(std::countl_zero(lead), 7);
  std::int64_t size = lead & (0x7f >> more_bytes);
  for (int i = 0; i < more_bytes; ++i) size = size * 256 + avio_r8(file);
  return size == (std::int64_t{1} << 7 * (more_bytes + 1)) - 1 ? 0 : size;
}

/// The file size that an AVI or Matroska header states, else 0. Their demuxers take a cut for the end.
VTX_INLINE std::int64_t stated_file_bytes(AVIOContext* file) {
  constexpr unsigned riff = MKBETAG('R', 'I', 'F', 'F'), ebml = 0x1a45dfa3, segment = 0x18538067;
  const unsigned magic = avio_rb32(file);
  if (magic == riff) {
    const unsigned size = avio_rl32(file);
    return size == 0xffffffff ? 0 : size;
  }
  if (magic != ebml) return 0;
  avio_skip(file, read_ebml_size(file));
  if (avio_rb32(file) != segment) return 0;
  const std::int64_t size = read_ebml_size(file);
  return avio_tell(file) + size;
}

VTX_INLINE AvPointer<AVIOContext> open_media_file(const Path& path) {
  AVIOContext* file = nullptr;
  // The prefix keeps a name with a colon from being taken for a URL.
  av_check(avio_open(&file, ("file:" + path.string()).c_str(), AVIO_FLAG_READ), "it cannot be opened");
  return av_own(file);
}

VTX_INLINE Demuxer::Demuxer(Path path) : path_(std::move(path)) {
  silence_ffmpeg();
  std::error_code failure;
  const auto status = std::filesystem::status(path_, failure);
  if (failure) throw Error("{}", failure.message());
  if (!is_regular_file(status)) throw Error("it is not a regular file");
  file_ = open_media_file(path_);
  if (avio_size(file_.get()) == 0) throw Error("the file is empty");
  open();
}

VTX_INLINE void Demuxer::open() {
  AVFormatContext* format = av_own(avformat_alloc_context()).release();
  format->pb = file_.get();
  // No protocol has this name, so playlists and references can open nothing.
  format->protocol_whitelist = av_strdup("none");
  // Without a name, the format is recognised by content alone.
  av_check(avformat_open_input(&format, "", nullptr, nullptr),
           "it is not a video file, or it is truncated or damaged; playlists are not followed");
  format_.reset(format);

  // Probing decodes frames, so it is kept for the formats whose header does not describe their streams.
  if ((format->ctx_flags & AVFMTCTX_NOHEADER) != 0 || (format->iformat->flags & AVFMT_NOTIMESTAMPS) != 0) {
    // An empty list of decoders leaves the work to the parsers, which allocate no frames.
    format->codec_whitelist = av_strdup("none");
    av_check(avformat_find_stream_info(format, nullptr), "its streams cannot be identified");
  }
  choose_stream();
}

VTX_INLINE void Demuxer::choose_stream() {
  const auto pixels = [](const AVStream* stream) {
    return std::int64_t{stream->codecpar->width} * stream->codecpar->height;
  };
  const auto preference = [&](const AVStream* stream) {
    return std::pair((stream->disposition & AV_DISPOSITION_DEFAULT) != 0, pixels(stream));
  };
  stream_ = nullptr;
  std::string_view found;
  for (AVStream* stream : std::span(format_->streams, format_->nb_streams)) {
    stream->discard = AVDISCARD_ALL;
    const AVMediaType type = stream->codecpar->codec_type;
    if ((stream->disposition & AV_DISPOSITION_ATTACHED_PIC) != 0) {
      found = ", only cover art";
    } else if (type == AVMEDIA_TYPE_AUDIO && found.empty()) {
      found = ", only audio";
    } else if (type == AVMEDIA_TYPE_VIDEO &&
               (stream_ == nullptr || preference(stream) > preference(stream_))) {
      stream_ = stream;
    }
  }
  if (stream_ == nullptr) throw Error("it has no video stream{}", found);
  if (pixels(stream_) > max_frame_pixels) {
    throw Error("its frames are {}x{}, over the limit of {} pixels", stream_->codecpar->width,
                stream_->codecpar->height, max_frame_pixels);
  }
  stream_->discard = AVDISCARD_DEFAULT;
}

VTX_INLINE AvPointer<AVCodecContext> Demuxer::codec_context() const {
  auto context = av_own(avcodec_alloc_context3(nullptr));
  av_check(avcodec_parameters_to_context(context.get(), stream_->codecpar), "its codec cannot be set up");
  return context;
}

VTX_INLINE AVPacket* Demuxer::next() {
  while (true) {
    av_packet_unref(packet_.get());
    const int status = av_read_frame(format_.get(), packet_.get());
    if (status == AVERROR_EOF) return nullptr;
    av_check(status, "the file is truncated or damaged");
    if (packet_->stream_index == stream_->index && packet_->size > 0) return packet_.get();
  }
}

VTX_INLINE bool Demuxer::seek(std::int64_t timestamp) {
  return av_seek_frame(format_.get(), stream_->index, timestamp, AVSEEK_FLAG_BACKWARD) >= 0;
}

VTX_INLINE void Demuxer::rewind() {
  // Not every format can seek, and those that can do not all return to their first packet.
  format_.reset();
  file_ = open_media_file(path_);
  open();
}

VTX_INLINE void Demuxer::check_complete() const {
  std::int64_t needed = stated_file_bytes(open_media_file(path_).get());
  if (const AVIndexEntry* last =
          avformat_index_get_entry(stream_, avformat_index_get_entries_count(stream_) - 1)) {
    needed = std::max(needed, last->pos + last->size);
  }
  if (const std::int64_t size = avio_size(file_.get()); needed > size) {
    throw Error("the file is truncated: it has {} bytes of at least {}; copy or download it again", size,
                needed);
  }
}

}  // namespace vtx::detail

#endif
