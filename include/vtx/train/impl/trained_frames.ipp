#include <algorithm>
#include <functional>
#include <utility>

#include <vtx/cluster/collectives.hpp>
#include <vtx/core/progress.hpp>
#include <vtx/kernels/device.hpp>
#include <vtx/samplers/frame_rules.hpp>
#include <vtx/train/freeze.hpp>
#include <vtx/train/trained_frames.hpp>

namespace vtx {

VTX_INLINE TrainedFrames::TrainedFrames(const VisualTower& tower, std::vector<Clip> clips, FrameSource source,
                                        double stem_cache_gib, Problems& problems)
    : tower_(tower),
      staged_(dynamic_cast<const StagedVisual*>(&tower)),
      clips_(std::move(clips)),
      source_(std::move(source)),
      stem_blocks_(std::max(frozen_blocks_of(tower), 0)),
      frame_counts_(clips_.size()),
      inputs_(tower.runtime.device) {
  if (tower.reads_whole_clips())
    source_.sampling = parse_frame_sampling(std::format("uniform:{}", tower.clip_frames));
  if (staged_ != nullptr) {
    const at::NoGradGuard no_gradients;
    const int size = tower.preprocessing.resize.size;
    frame_tokens_ =
        staged_->embed(at::zeros({1, size, size, 3}, at::kByte).to(tower.runtime.device)).longest();
  }
  // The embeddings alone are larger than the pixels, and take under a hundredth of the tower's time.
  if (stem_blocks_ > 0 && source_.cache.keeps()) {
    stem_key_ = std::format("stem {} {} ", stem_blocks_, tower.identity());
    const auto clip_bytes =
        static_cast<double>(source_.sampling.max_frames * frame_tokens_ * tower.shape.width *
                            at::elementSize(dtype_of(tower.runtime.precision)));
    cached_clips_ = static_cast<std::int64_t>(
        std::min(stem_cache_gib * (1 << 30) / clip_bytes, static_cast<double>(clips_.size())));
  }

  const Share own = own_share(std::ssize(clips_));
  Progress progress(cached_clips_ > 0 ? "Encoding video" : "Decoding video", own.size(), "clips");
  Problems unreadable;
  infer_in_parallel(own.size(), [&](std::int64_t number) {
    const std::int64_t clip = own.first + number;
    unreadable.collect([&] { frame_counts_[clip] = input_of(clip).size(0); });
    progress.advance();
  });
  gather_problems(unreadable, problems);
  complete_rows(at::from_blob(frame_counts_.data(), {std::ssize(clips_)}, at::kLong), own.size());
}

VTX_INLINE at::Tensor TrainedFrames::from_pixels(const at::Tensor& pixels) const {
  if (staged_ == nullptr) return tower_.forward(pixels);
  return staged_->blocks()
      .stem(staged_->embed(pixels), dtype_of(tower_.runtime.precision), stem_blocks_)
      .rows.unflatten(0, {-1, frame_tokens_});
}

VTX_INLINE at::Tensor TrainedFrames::input_of(std::int64_t clip) const {
  const Resize& resize = tower_.preprocessing.resize;
  if (clip >= cached_clips_) return source_.pixels(clips_[clip], resize);
  const std::string key = stem_key_ + source_.key(clips_[clip]);
  if (const auto hit = source_.cache.get(key)) return hit->at("tokens");
  at::Tensor tokens = from_pixels(upload(source_.decode(clips_[clip], resize), tower_.runtime.device))
                          .to(dtype_of(tower_.runtime.precision));
  source_.cache.put(key, {{"tokens", tokens}});
  return tokens;
}

VTX_INLINE void TrainedFrames::prefetch(std::span<const std::int64_t> clips) const {
  inputs_.start(clips, std::bind_front(&TrainedFrames::input_of, this));
}

VTX_INLINE Ragged TrainedFrames::encode(std::span<const std::int64_t> clips) const {
  // The CPU embeds a clip at a time, which stays in its cache, and a GPU all at once.
  const bool together = !tower_.runtime.device.is_cpu() && !tower_.reads_whole_clips();
  std::vector<at::Tensor> each, pixels;
  std::vector<std::int64_t> places, counts;
  for (const std::int64_t clip : clips) {
    const at::Tensor input = inputs_.get(clip, std::bind_front(&TrainedFrames::input_of, this));
    if (clip < cached_clips_) {
      each.push_back(input.to(at::kFloat));
    } else if (!together) {
      each.push_back(from_pixels(input));
    } else {
      places.push_back(std::ssize(each));
      counts.push_back(input.size(0));
      pixels.push_back(input);
      each.emplace_back();
    }
  }
  if (!pixels.empty()) {
    const auto outputs = from_pixels(at::cat(pixels)).split_with_sizes(counts);
    for (std::size_t i = 0; i < places.size(); ++i) each[places[i]] = outputs[i];
  }
  const Ragged joined = Ragged::of(each);  // a copy, which the blocks may overwrite
  return staged_ == nullptr ? joined
                            : joined.with(staged_->finish(Ragged::of_equal(joined.rows), stem_blocks_));
}

VTX_INLINE Ragged TrainedFrames::features(std::span<const std::int64_t> clips, Chunks& chunks) const {
  return concatenate(chunks.run(
      tower_, clips, [this](std::int64_t clip) { return frame_counts_[clip] * frame_tokens_; },
      [this](Chunks::Items some) { return encode(some); }));
}

}  // namespace vtx
