#include <algorithm>
#include <atomic>
#include <cmath>
#include <iterator>
#include <span>

#include <vtx/core/error.hpp>
#include <vtx/media/frame_decoder.hpp>
#include <vtx/media/frame_pixels.hpp>
#include <vtx/media/stored_frames.hpp>
#include <vtx/media/video.hpp>

namespace vtx {
namespace detail {

VTX_INLINE std::atomic<std::int64_t>& decoded_video_count() {
  static std::atomic<std::int64_t> count = 0;
  return count;
}

VTX_INLINE Frames pick_stored_frames(const Clip& clip, const FramePicker& pick, const Resize& options) {
  const Frames stored = read_stored_frames(clip).frames;
  Timeline timeline{stored.times_s, 1, stored.times_s.back() - stored.times_s.front() + 1};
  for (double& time_s : timeline.times_s) time_s -= stored.times_s.front();
  Frames picked{options.size};
  Image image = Image::black(stored.size, stored.size);
  for (const std::int64_t place : pick(timeline)) {
    picked.times_s.push_back(timeline.times_s.at(place));
    std::copy_n(&stored.pixels[place * image.pixels.size()], image.pixels.size(), image.pixels.begin());
    std::ranges::copy(resize(image, options).pixels, std::back_inserter(picked.pixels));
  }
  return picked;
}

#ifdef VTX_WITH_FFMPEG

/// A clip's part of its file's timeline.
struct ClipTimeline {
  std::int64_t first_frame;
  Timeline timeline;
};

VTX_INLINE ClipTimeline cut_timeline(const Timeline& whole, const Clip& clip) {
  // Annotations round their times, and often follow a sound track that outlasts the picture.
  constexpr double allowed_overrun_s = 1;
  if (!std::isfinite(clip.start_s) || clip.start_s < 0) {
    throw Error("the clip starts at {} s; expected 0 or more", clip.start_s);
  }
  if (clip.end_s && (std::isnan(*clip.end_s) || *clip.end_s <= clip.start_s)) {
    throw Error("the clip ends at {} s, which is not after its start at {} s", *clip.end_s, clip.start_s);
  }
  if (clip.start_s > 0 && clip.start_s + timestamp_tolerance_s >= whole.duration_s) {
    throw Error("the clip starts at {} s, past the end of the video at {:.2f} s", clip.start_s,
                whole.duration_s);
  }
  if (clip.end_s > whole.duration_s + allowed_overrun_s) {
    throw Error("the clip ends at {} s, past the end of the video at {:.2f} s", *clip.end_s,
                whole.duration_s);
  }
  const double end_s = std::min(clip.end_s.value_or(whole.duration_s), whole.duration_s);
  ClipTimeline part{clip.start_s > 0 ? whole.frame_at(clip.start_s) : 0,
                    {{0}, whole.frame_rate, end_s - clip.start_s}};
  for (const double time_s : std::span(whole.times_s).subspan(part.first_frame + 1)) {
    if (clip.end_s && time_s + timestamp_tolerance_s >= *clip.end_s) break;
    part.timeline.times_s.push_back(time_s - clip.start_s);
  }
  return part;
}

/// The frames that a picker chose from one timeline, filled in as the decoder delivers them.
class PickedFrames {
 public:
  PickedFrames(const ClipTimeline& part, const FramePicker& pick, const Resize& options)
      : options_(options), places_(pick(part.timeline)) {
    frames_.size = options.size;
    if (!std::ranges::is_sorted(places_)) throw Error("the frame sampler's indices must ascend");
    for (std::int64_t& place : places_) {
      if (place < 0 || place >= part.timeline.count()) {
        throw Error("the frame sampler picked frame {} of {}", place, part.timeline.count());
      }
      frames_.times_s.push_back(part.timeline.times_s[place]);
      place += part.first_frame;
    }
    frames_.pixels.resize(places_.size() * frame_bytes());
  }

  /// In the file's timeline.
  std::span<const std::int64_t> places() const { return places_; }

  FrameDecoder::Sink sink(const FrameDecoder& decoder) {
    return [this, &decoder](std::int64_t place, AVFrame& frame) {
      const auto copies = std::ranges::equal_range(places_, place);
      if (copies.empty()) return;
      const auto slots =
          std::span(frames_.pixels).subspan((copies.begin() - places_.begin()) * frame_bytes());
      resize_view(displayed_pixels(frame, decoder.stream()), options_, slots.first(frame_bytes()));
      for (std::size_t copy = 1; copy < copies.size(); ++copy) {
        std::copy_n(slots.begin(), frame_bytes(), &slots[copy * frame_bytes()]);
      }
    };
  }

  Frames take() { return std::move(frames_); }

 private:
  std::size_t frame_bytes() const { return std::size_t{3} * options_.size * options_.size; }

  Resize options_;
  std::vector<std::int64_t> places_;
  Frames frames_;
};

/// Trusts nothing but the decoder: one pass finds the frames that exist, and another takes those picked.
VTX_INLINE Frames read_frames_in_order(FrameDecoder& decoder, const Clip& clip, const FramePicker& pick,
                                       const Resize& options) {
  const Timeline whole = decoder.decode_in_order(
      [](std::int64_t, AVFrame&) {},
      [&](std::int64_t, double time_s) { return clip.end_s && time_s > *clip.end_s; });
  PickedFrames picked(cut_timeline(whole, clip), pick, options);
  const std::int64_t last = picked.places().empty() ? 0 : picked.places().back();
  const auto found = decoder.decode_in_order(picked.sink(decoder),
                                             [&](std::int64_t place, double) { return place >= last; });
  if (found.count() <= last) throw Error("the file changed while it was being read");
  return picked.take();
}

template <class Work>
auto with_video_decoder(const Clip& clip, const Work& work) {
  try {
    FrameDecoder decoder(clip.path);
    return work(decoder);
  } catch (const Error& error) {
    throw Error("cannot read video {}: {}", clip.path.string(), error.what());
  }
}

#endif

}  // namespace detail

VTX_INLINE std::int64_t videos_decoded() { return detail::decoded_video_count(); }

#ifdef VTX_WITH_FFMPEG

VTX_INLINE Frames read_frames(const Clip& clip, const FramePicker& pick, const Resize& options) {
  detail::check_resize(options);
  if (holds_stored_frames(clip.path)) return detail::pick_stored_frames(clip, pick, options);
  ++detail::decoded_video_count();
  return detail::with_video_decoder(clip, [&](detail::FrameDecoder& decoder) {
    detail::PickedFrames picked(detail::cut_timeline(decoder.indexed_timeline(), clip), pick, options);
    if (decoder.decode_selected(picked.places(), picked.sink(decoder))) return picked.take();
    return detail::read_frames_in_order(decoder, clip, pick, options);
  });
}

VTX_INLINE void check_video(const Clip& clip) {
  if (holds_stored_frames(clip.path)) return static_cast<void>(read_stored_frames(clip));
  detail::with_video_decoder(clip, [&](detail::FrameDecoder& decoder) {
    detail::cut_timeline(decoder.indexed_timeline(), clip);
    const auto ignore = [](std::int64_t, AVFrame&) {};
    if (!decoder.decode_selected({}, ignore))
      decoder.decode_in_order(ignore, [](std::int64_t, double) { return true; });
  });
}

#else

VTX_INLINE Frames read_frames(const Clip& clip, const FramePicker& pick, const Resize& options) {
  if (holds_stored_frames(clip.path)) return detail::pick_stored_frames(clip, pick, options);
  throw_missing_component("FFMPEG", "Reading video");
}

VTX_INLINE void check_video(const Clip& clip) {
  if (!holds_stored_frames(clip.path)) throw_missing_component("FFMPEG", "Reading video");
  read_stored_frames(clip);
}

#endif

}  // namespace vtx
