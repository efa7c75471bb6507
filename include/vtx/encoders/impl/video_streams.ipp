#include <algorithm>
#include <format>

#include <ATen/ATen.h>

#include <vtx/encoders/encode_clips.hpp>
#include <vtx/encoders/imported_tower.hpp>
#include <vtx/encoders/video_streams.hpp>
#include <vtx/samplers/frame_rules.hpp>

namespace vtx {

namespace detail {

VTX_INLINE std::string stream_tower_role(std::size_t tower) { return std::format("visual-{}", tower + 1); }

// Clip by clip, since a product may order its sums by the number of rows.
VTX_INLINE Ragged view_of_frames(const Ragged& frames, const VisualTower& tower, StreamView view) {
  if (view == StreamView::frames || frames.size() == 0) return frames;
  std::vector<at::Tensor> clips(frames.size());
  infer_in_parallel(frames.size(), [&](std::int64_t clip) {
    const at::Tensor own = frames.slice(clip, clip + 1).rows;
    if (view == StreamView::classes) {
      clips[clip] = tower.classifier->logits(own);
    } else {
      clips[clip] = own.size(0) > 1 ? own.diff(1, 0) : at::zeros_like(own);
    }
  });
  return Ragged::of(clips);
}

}  // namespace detail

VTX_INLINE VideoStreams::VideoStreams(std::span<const StreamSource> sources, FrameSampling frames)
    : frames_(std::move(frames)) {
  std::vector<std::string_view> names;
  for (const auto& [name, open, view] : sources) {
    const std::size_t tower = std::ranges::find(names, name) - names.begin();
    if (tower == names.size()) {
      names.emplace_back(name);
      towers_.push_back(open());
    }
    streams_.push_back({tower, view});
  }
  check();
}

VTX_INLINE VideoStreams::VideoStreams(const Json& description, const Path& folder, Runtime runtime)
    : streams_(member<std::vector<Stream>>(description, "streams")),
      frames_(parse_frame_sampling(member<std::string>(description, "frames"))) {
  for (std::string role;
       find_member(description, role = detail::stream_tower_role(towers_.size())) != nullptr;)
    towers_.push_back(open_saved_tower(description, folder, role, runtime, load_visual_tower));
  check();
}

VTX_INLINE void VideoStreams::check() const {
  if (streams_.empty() || streams_.size() > max_video_streams)
    throw Error("a clip can have from 1 to {} streams, not {}", max_video_streams, streams_.size());
  for (const auto [tower, view] : streams_) {
    if (tower >= towers_.size()) throw Error("a stream reads tower {} of {}", tower + 1, towers_.size());
    const VisualTower& own = *towers_[tower];
    const std::string name = own.source ? own.source->repository().name() : "imported features";
    if (view == StreamView::classes && !own.classifier)
      throw Error("a stream of classes needs a checkpoint with a classifier, and {} has none", name);
    if (view == StreamView::changes && own.reads_whole_clips())
      throw Error("a stream of changes needs a vector for each frame, and {} has one for a clip", name);
  }
}

VTX_INLINE Json VideoStreams::save_to(const Path& folder) const {
  JsonObject description{{"frames", frames_.name}, {"streams", to_json(streams_)}};
  for (std::size_t tower = 0; tower < towers_.size(); ++tower) {
    const std::string role = detail::stream_tower_role(tower);
    description[role] = towers_[tower]->save_to(folder, role);
  }
  return description;
}

VTX_INLINE std::vector<std::int64_t> VideoStreams::widths() const {
  std::vector<std::int64_t> all(streams_.size());
  std::ranges::transform(streams_, all.begin(), [&](const Stream& stream) {
    const VisualTower& tower = *towers_[stream.tower];
    return stream.view == StreamView::classes ? tower.classifier->classes() : tower.output_width;
  });
  return all;
}

VTX_INLINE std::vector<Ragged> VideoStreams::read(std::span<const Sample> samples, const TensorCache& cache,
                                                  Problems& problems) const {
  std::vector<Ragged> features, streams;
  for (const auto& tower : towers_) {
    const auto* imported = dynamic_cast<const ImportedTower*>(tower.get());
    Problems own;
    features.push_back(imported != nullptr ? imported->read(samples, max_imported_items, own)
                                           : encode_clips(*tower, clips_of(samples), {frames_, cache}, own));
    // Every tower finds the same video damaged.
    const std::vector<std::string> known = problems.list();
    for (const std::string& problem : own.list()) {
      if (!std::ranges::contains(known, problem)) problems.add(problem);
    }
  }
  streams.reserve(streams_.size());
  for (const auto [tower, view] : streams_)
    streams.push_back(detail::view_of_frames(features[tower], *towers_[tower], view));
  return streams;
}

VTX_INLINE std::vector<Ragged> VideoStreams::read(std::span<const Clip> clips, const TensorCache& cache,
                                                  Problems& problems) const {
  for (const auto& tower : towers_) {
    if (const Json* file = tower->origin.if_contains("imported")) {
      throw Error(
          "this model cannot describe a raw video, since vtx cannot compute its stream from {}. Evaluate it "
          "on "
          "a dataset that those features cover",
          std::string_view(file->as_string()));
    }
  }
  std::vector<Sample> samples(clips.size());
  for (std::size_t i = 0; i < clips.size(); ++i) samples[i].clip = clips[i];
  return read(samples, cache, problems);
}

}  // namespace vtx
