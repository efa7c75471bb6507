#ifdef VTX_WITH_FFMPEG

#include <algorithm>
#include <list>
#include <mutex>
#include <string>
#include <utility>

#include <vtx/core/parallel.hpp>
#include <vtx/media/frame_decoder.hpp>

namespace vtx::detail {

// Datasets and indexes cut many clips from one long file, which is then scanned once rather than once a clip.
VTX_INLINE std::shared_ptr<const PacketIndex> recent_packet_index(const Path& path, Demuxer& demuxer) {
  struct Entry {
    std::string file;
    std::shared_ptr<const PacketIndex> index;
  };
  static std::mutex mutex;
  static std::list<Entry> recent;
  std::string file = file_identity(path);
  std::unique_lock lock(mutex);
  if (const auto found = std::ranges::find(recent, file, &Entry::file); found != recent.end()) {
    recent.splice(recent.begin(), recent, found);
    return found->index;
  }
  lock.unlock();
  auto index = std::make_shared<const PacketIndex>(index_packets(demuxer));
  demuxer.rewind();
  lock.lock();
  recent.push_front({std::move(file), index});
  while (std::ssize(recent) > std::max(16, 2 * thread_count())) recent.pop_back();
  return index;
}

VTX_INLINE FrameDecoder::FrameDecoder(const Path& path)
    : demuxer_(path), index_(recent_packet_index(path, demuxer_)) {
  open_codec();
}

VTX_INLINE void FrameDecoder::open_codec() {
  codec_ = demuxer_.codec_context();
  const AVCodec* decoder = avcodec_find_decoder(codec_->codec_id);
  if (decoder == nullptr)
    throw Error("FFmpeg has no decoder for its codec, {}", avcodec_get_name(codec_->codec_id));
  codec_->thread_count = 1;
  codec_->max_pixels = max_frame_pixels;
  if (codec_->codec_id == AV_CODEC_ID_H264) {
    // Otherwise it guesses how far frames are reordered, and drops one each time it guessed too low.
    codec_->strict_std_compliance = FF_COMPLIANCE_STRICT;
  } else {
    // H.264 flags the frames that it patches up; others may hide damage unless told to fail.
    codec_->err_recognition |= AV_EF_EXPLODE;
  }
  av_check(avcodec_open2(codec_.get(), decoder, nullptr), "its video stream's header is damaged");
}

VTX_INLINE AVPacket* FrameDecoder::seek_to(int number) {
  const IndexedPacket& target = index_->packets[number];
  if (demuxer_.seek(target.seek_timestamp)) {
    // Containers differ in where a seek lands, so the packet is recognised by its place in the file.
    for (AVPacket* packet = demuxer_.next(); packet != nullptr && packet->pos <= target.file_offset;
         packet = demuxer_.next()) {
      if (packet->pos == target.file_offset && packet->size == target.size) return packet;
    }
  }
  demuxer_.rewind();
  next_packet_ = 0;
  return nullptr;
}

VTX_INLINE AVPacket& FrameDecoder::fetch(int number) {
  if (number < next_packet_) {
    demuxer_.rewind();
    next_packet_ = 0;
  }
  constexpr int packets_worth_a_seek = 64;
  const IndexedPacket& target = index_->packets[number];
  const bool far = number - next_packet_ > packets_worth_a_seek && target.entry == number &&
                   target.file_offset > index_->packets[number - 1].file_offset &&
                   target.seek_timestamp != AV_NOPTS_VALUE;
  AVPacket* packet = far ? seek_to(number) : nullptr;
  if (packet == nullptr) {
    for (; next_packet_ <= number; ++next_packet_) packet = demuxer_.next();
  }
  if (packet == nullptr || packet->size != target.size)
    throw Error("the file changed while it was being read");
  next_packet_ = number + 1;
  return *packet;
}

VTX_INLINE int FrameDecoder::receive(const Output& output) {
  while (true) {
    const int status = avcodec_receive_frame(codec_.get(), frame_.get());
    if (status < 0) return status == AVERROR(EAGAIN) || status == AVERROR_EOF ? 0 : status;
    const bool damaged = frame_->decode_error_flags != 0 || (frame_->flags & AV_FRAME_FLAG_CORRUPT) != 0;
    if (damaged || frame_->pts < 0 || frame_->pts >= std::ssize(index_->packets)) return AVERROR_INVALIDDATA;
    output(static_cast<int>(frame_->pts), *frame_);
  }
}

VTX_INLINE int FrameDecoder::send(int number, const Output& output) {
  AVPacket& packet = fetch(number);
  // A frame inherits its packet's pts, which so tells which packet it came from.
  packet.pts = packet.dts = number;
  packet.flags &= ~AV_PKT_FLAG_DISCARD;  // hidden frames are checked for damage too
  ++packets_decoded_;
  const int status = avcodec_send_packet(codec_.get(), &packet);
  return status < 0 ? status : receive(output);
}

VTX_INLINE int FrameDecoder::drain(const Output& output) {
  int status = avcodec_send_packet(codec_.get(), nullptr);
  if (status >= 0) status = receive(output);
  avcodec_flush_buffers(codec_.get());
  return status;
}

VTX_INLINE int FrameDecoder::first_keyframe() const {
  int number = 0;
  while (index_->packets[number].entry != number) ++number;
  return number;
}

VTX_INLINE std::vector<FrameDecoder::Run> FrameDecoder::plan(std::span<const std::int64_t> frames) const {
  // The first keyframe may hold the only copy of the parameter sets and of the encoder's version, which
  // decoders need to work around its bugs.
  std::vector<Run> runs{{first_keyframe(), first_keyframe()}};
  for (const std::int64_t frame : frames) {
    const int number = index_->packet_of_frame[frame], entry = index_->packets[number].entry;
    if (entry > runs.back().last) {
      runs.push_back({entry, number});
    } else {
      runs.back().last = std::max(runs.back().last, number);
    }
  }
  return runs;
}

VTX_INLINE bool FrameDecoder::decode_run(Run run, std::span<const std::int64_t> frames, const Sink& sink) {
  const auto& packets = index_->packets;
  // Leading pictures of an open group refer to the group before, and nothing after them needs them.
  const auto belongs = [&](int number) { return packets[number].entry >= run.first; };
  const auto wanted = [&](int number) {
    return belongs(number) && std::ranges::binary_search(frames, packets[number].frame);
  };
  int awaited = 0, last_frame = -1;
  bool as_predicted = true;
  const Output output = [&](int number, AVFrame& frame) {
    if (!belongs(number)) return;
    --awaited;
    if (number == run.first && (frame.flags & AV_FRAME_FLAG_KEY) == 0) as_predicted = false;
    if (packets[number].frame < 0) return;
    if (std::exchange(last_frame, packets[number].frame) >= packets[number].frame) as_predicted = false;
    if (wanted(number)) sink(packets[number].frame, frame);
  };
  for (int number = run.first; number <= run.last; ++number) {
    if (!packets[number].referenced && !wanted(number)) continue;
    if (belongs(number)) ++awaited;
    if (send(number, output) < 0 || !as_predicted) return false;
  }
  return drain(output) >= 0 && as_predicted && awaited == 0;
}

VTX_INLINE bool FrameDecoder::decode_selected(std::span<const std::int64_t> frames, const Sink& sink) {
  std::int64_t delivered = 0;
  const Sink counting_sink = [&](std::int64_t place, AVFrame& frame) {
    const auto copies = std::ranges::equal_range(frames, place);
    delivered += std::ssize(copies);
    sink(place, frame);
  };
  return std::ranges::all_of(plan(frames), [&](Run run) { return decode_run(run, frames, counting_sink); }) &&
         delivered == std::ssize(frames);
}

VTX_INLINE Timeline FrameDecoder::decode_in_order(const Sink& sink,
                                                  const std::function<bool(std::int64_t, double)>& enough) {
  open_codec();
  const Timeline& indexed = index_->timeline;
  std::vector<double> times_s;
  int frames_passed = 0;
  bool done = false;
  const Output output = [&](int number, AVFrame& frame) {
    const int indexed_frame = index_->packets[number].frame;
    if (indexed_frame < 0) return;
    frames_passed = std::max(frames_passed, indexed_frame + 1);
    const std::int64_t place = std::ssize(times_s);
    times_s.push_back(indexed.times_s[indexed_frame]);
    sink(place, frame);
    done = done || enough(place, times_s.back());
  };
  const auto check = [&](int status) {
    if (status >= 0) return;
    throw Error("the video is damaged near {:.1f} s ({})", times_s.empty() ? 0 : times_s.back(),
                av_reason(status));
  };
  for (int number = first_keyframe(); number < std::ssize(index_->packets) && !done; ++number) {
    check(send(number, output));
  }
  check(drain(output));
  if (times_s.empty()) throw Error("none of its frames can be decoded");

  std::ranges::sort(times_s);
  // Some packets, such as VP8's alternate references, turn out to show nothing.
  const double share_shown = static_cast<double>(times_s.size()) / static_cast<double>(frames_passed);
  const double first_s = times_s.front();
  for (double& time_s : times_s) time_s -= first_s;
  return {std::move(times_s), indexed.frame_rate * share_shown, indexed.duration_s - first_s};
}

}  // namespace vtx::detail

#endif
