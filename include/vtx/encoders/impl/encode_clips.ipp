#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include <boost/scope/scope_exit.hpp>
#include <boost/scope/scope_fail.hpp>

#include <vtx/cluster/collectives.hpp>
#include <vtx/core/parallel.hpp>
#include <vtx/core/progress.hpp>
#include <vtx/encoders/encode_clips.hpp>
#include <vtx/kernels/device.hpp>
#include <vtx/media/stored_frames.hpp>
#include <vtx/media/video.hpp>
#include <vtx/samplers/frame_rules.hpp>

namespace vtx {
namespace detail {

// Jobs that add further jobs. A worker opens the next item only when no job is waiting, which bounds memory,
// and an idle worker takes over jobs of another's item, which keeps all cores busy to the end.
class JobQueue {
 public:
  using Job = std::function<void()>;

  void add(Job job) {
    const std::scoped_lock lock(mutex_);
    jobs_.push_back(std::move(job));
    changed_.notify_one();
  }

  void work(std::size_t items, const std::function<void(std::size_t)>& open) {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [&] { return failed_ || !jobs_.empty() || next_ < items || running_ == 0; });
      if (failed_ || (jobs_.empty() && next_ == items)) return;
      Job job;
      if (jobs_.empty()) {
        job = [&open, item = next_++] { open(item); };
      } else {
        job = std::move(jobs_.front());
        jobs_.pop_front();
      }
      ++running_;
      const boost::scope::scope_fail stop([&] { failed_ = true; });
      const boost::scope::scope_exit finish([&] {
        lock.lock();
        --running_;
        changed_.notify_all();
      });
      lock.unlock();
      job();
    }
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Job> jobs_;
  std::size_t next_ = 0, running_ = 0;
  bool failed_ = false;
};

// The frames that a tower reads, and the keys of its features.
struct FeatureSource {
  FrameSource frames;
  std::string tower_key;

  FeatureSource(const VisualTower& tower, FrameSource wanted)
      : frames(std::move(wanted)), tower_key(frames.cache.keeps() ? "features " + tower.identity() : "") {
    if (tower.reads_whole_clips())
      frames.sampling = parse_frame_sampling(std::format("uniform:{}", tower.clip_frames));
  }
  std::string key(const Clip& clip) const { return tower_key + frames.key(clip); }
};

// A rank takes every n-th clip, which also spreads those that an interrupted run left uncached.
VTX_INLINE void encode_clips_on_ranks(const VisualTower& tower, std::span<const Clip> clips,
                                      const FrameSource& source, Problems& problems,
                                      const FeatureSink& sink) {
  std::vector<Clip> own;
  std::vector<std::int64_t> indices;
  for (std::int64_t index = this_rank(); index < std::ssize(clips); index += rank_count()) {
    own.push_back(clips[index]);
    indices.push_back(index);
  }
  Problems unreadable;
  const Ragged features = gather_rows([&] {
    const Alone alone;
    return encode_clips(tower, own, source, unreadable);
  }());
  gather_problems(unreadable, problems);
  const at::Tensor places = gather_rows(at::tensor(indices));
  infer_in_parallel(features.size(), [&](std::int64_t i) {
    if (features.length(i) > 0) sink(places.const_data_ptr<std::int64_t>()[i], features.slice(i, i + 1).rows);
  });
}

}  // namespace detail

VTX_INLINE std::string clip_identity(const Clip& clip) {
  return std::format("{} {} {} {}", video_decoder_version, clip.start_s, clip.end_s.value_or(-1),
                     file_identity(clip.path));
}

VTX_INLINE Frames FrameSource::frames(const Clip& clip, const Resize& resize) const {
  if (holds_stored_frames(clip.path)) {
    StoredFrames stored = read_stored_frames(clip);
    const std::string wanted = describe_framing(sampling.name, resize);
    if (stored.framing == wanted && stored.frames.size == resize.size) return std::move(stored.frames);
    throw Error(
        "{} holds frames for '{:.200}', not '{}'; run `vtx encode --pixels` with this run's --visual and "
        "--frames",
        clip.path.string(), stored.framing, wanted);
  }
  const Random random = Random{0}.fork(clip.path.filename().string());
  return read_frames(clip, [&](const Timeline& timeline) { return sampling.pick(timeline, random); }, resize);
}

VTX_INLINE at::Tensor FrameSource::decode(const Clip& clip, const Resize& resize) const {
  const auto read = std::make_shared<Frames>(frames(clip, resize));
  return at::from_blob(
      read->pixels.data(), {read->count(), read->size, read->size, 3}, [read](void*) {},
      at::dtype(at::kByte));
}

VTX_INLINE at::Tensor FrameSource::pixels(const Clip& clip, const Resize& resize) const {
  if (holds_stored_frames(clip.path)) return decode(clip, resize);  // the cache would only hold a copy
  const std::string entry =
      std::format("pixels {} {} {} {} {}", resize.size, resize.short_side, std::to_underlying(resize.filter),
                  resize.round_crop_to_even, key(clip));
  if (const auto hit = cache.get(entry)) return hit->at("pixels");
  at::Tensor decoded = decode(clip, resize);
  cache.put(entry, {{"pixels", decoded}});
  return decoded;
}

VTX_INLINE std::string FrameSource::key(const Clip& clip) const {
  std::string parts = sampling.name;
  for (const auto& [count, rate] : {std::pair{7, 3.0}, {301, 29.97}, {1999, 25.0}}) {
    Timeline timeline{.frame_rate = rate, .duration_s = count / rate};
    for (int frame = 0; frame < count; ++frame) timeline.times_s.push_back(frame / rate);
    for (const std::int64_t frame : sampling.pick(timeline, Random{0})) parts += std::format(" {}", frame);
  }
  return parts + " " + clip_identity(clip);
}

VTX_INLINE void encode_clips(const VisualTower& tower, std::span<const Clip> clips, const FrameSource& wanted,
                             Problems& problems, const FeatureSink& sink) {
  if (rank_count() > 1) return detail::encode_clips_on_ranks(tower, clips, wanted, problems, sink);
  const bool whole = tower.reads_whole_clips();
  const detail::FeatureSource source(tower, wanted);
  // Merged frames take less of the cache. A GPU takes most clips whole.
  const std::int64_t batch_frames =
      tower.runtime.device.is_cpu() ? tower.batch_frames * (tower.allowed_runtime().merges_tokens ? 3 : 2) / 2
                                    : 32;
  Progress progress("Encoding video", std::ssize(clips), "clips");
  detail::JobQueue queue;

  const auto open = [&](std::size_t index) {
    std::string key;
    std::optional<TensorMap> hit;
    at::Tensor pixels;
    problems.collect([&] {
      key = source.key(clips[index]);
      hit = wanted.cache.get(key);
      if (!hit) pixels = source.frames.decode(clips[index], tower.preprocessing.resize);
    });
    if (hit) sink(index, hit->at("features").clone());  // a process can map only so many files
    if (!pixels.defined()) return progress.advance();

    const std::int64_t count = whole ? 1 : (pixels.size(0) + batch_frames - 1) / batch_frames;
    const at::Tensor features = at::empty({whole ? 1 : pixels.size(0), tower.output_width});
    const auto batches = pixels.tensor_split(count), targets = features.tensor_split(count);
    const auto unfinished = std::make_shared<std::atomic<std::int64_t>>(count);
    for (std::int64_t i = 0; i < count; ++i) {
      queue.add([&, index, key, features, unfinished, batch = batches[i], target = targets[i]] {
        target.copy_(tower.forward(upload(batch, tower.runtime.device)));
        if (--*unfinished > 0) return;
        if (!features.isfinite().all().item<bool>()) {
          throw Error("the visual tower gives non-finite features for {}", clips[index].path.string());
        }
        wanted.cache.put(key, {{"features", features}});
        sink(index, features);
        progress.advance();
      });
    }
  };

  infer_in_parallel(thread_count(), [&](std::int64_t /*worker*/) { queue.work(clips.size(), open); });
}

VTX_INLINE Ragged encode_clips(const VisualTower& tower, std::span<const Clip> clips,
                               const FrameSource& source, Problems& problems) {
  const at::Tensor none = at::empty({0, tower.output_width});
  std::vector<at::Tensor> features(clips.size(), none);
  encode_clips(tower, clips, source, problems,
               [&](std::size_t index, const at::Tensor& own) { features[index] = own; });
  return clips.empty() ? Ragged{none} : Ragged::of(features);
}

VTX_INLINE std::int64_t count_uncached(const VisualTower& tower, std::span<const Clip> clips,
                                       const FrameSource& wanted) {
  const detail::FeatureSource source(tower, wanted);
  Problems ignored;  // encode_clips reports them
  return std::ranges::count_if(clips, [&](const Clip& clip) {
    bool found = false;
    ignored.collect([&] { found = wanted.cache.contains(source.key(clip)); });
    return !found;
  });
}

}  // namespace vtx
