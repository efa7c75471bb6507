#include <algorithm>
#include <deque>
#include <map>
#include <utility>

#include <vtx/core/parallel.hpp>
#include <vtx/core/progress.hpp>
#include <vtx/core/sole_progress.hpp>
#include <vtx/media/duration.hpp>
#include <vtx/search/indexer.hpp>
#include <vtx/search/windows.hpp>

namespace vtx {
namespace detail {

/// A video that is new, may have changed, or was left unfinished. It passes from waiting through `identify`,
/// `match` and `measure` to having its windows embedded, unless a step settles it.
struct IndexingJob {
  IndexedVideo video;
  std::int64_t unreported = 0;  ///< Its share of the progress bar, in windows, that is still to be shown.
  std::deque<Clip> windows = {};
  bool settled = false;
};

class Indexer {
 public:
  Indexer(IndexFile& index, const ModelLoader& load_model, const IndexingOptions& options)
      : index_(index), load_model_(load_model), options_(options), window_s_(index.settings().window_s) {}

  IndexingReport run(const FolderListing& listing) {
    plan(listing);
    std::int64_t total = 0;
    for (const IndexingJob& job : waiting_) total += job.unreported;
    progress_.emplace("Indexing", total, "windows");
    while (!waiting_.empty() || !open_.empty()) {
      while (!waiting_.empty() && open_windows() < batch_windows_) open_more();
      if (!open_.empty()) embed_batch();
    }
    progress_.reset();
    // Last, since a video that is gone may have been moved.
    index_.write([&] { remove_deleted(listing); });
    return std::move(report_);
  }

 private:
  void plan(const FolderListing& listing) {
    std::map<Path, IndexedVideo> known;
    for (const IndexedVideo& video : index_.videos()) known.emplace(video.path, video);
    for (const Path& path : listing.videos()) {
      IndexedVideo video = known.contains(path) ? known.at(path) : IndexedVideo{.path = path};
      if (options_.retry && !video.failure.empty()) {
        video.finished = false;
        video.failure.clear();
      }
      if (video.finished && is_unchanged(video)) {
        count(video, report_.unchanged);
      } else {
        waiting_.push_back({std::move(video)});
      }
    }
    Progress progress("Looking at videos", std::ssize(waiting_), "files");
    parallel_for(waiting_.size(), [&](std::size_t job) {
      waiting_[job].unreported = count_windows(stated_duration_s(waiting_[job].video.path), window_s_);
      progress.advance();
    });
  }

  static bool is_unchanged(const IndexedVideo& video) try {
    return stamp_of(video.path) == video.stamp;
  } catch (const Error&) {
    return false;
  }

  void count(const IndexedVideo& video, std::int64_t& if_sound) {
    if (video.failure.empty()) {
      ++if_sound;
    } else {
      report_.failures.push_back(video.failure);
    }
  }

  void advance(IndexingJob& job, std::int64_t windows) {
    windows = std::min(windows, job.unreported);
    job.unreported -= windows;
    progress_->advance(windows);
  }

  void settle(IndexingJob& job, std::int64_t& if_sound) {
    job.settled = true;
    count(job.video, if_sound);
    advance(job, job.unreported);
  }

  std::int64_t open_windows() const {
    std::int64_t windows = 0;
    for (const IndexingJob& job : open_) windows += std::ssize(job.windows);
    return windows;
  }

  void open_more() {
    std::vector<IndexingJob> jobs;
    for (std::int64_t windows = 0; !waiting_.empty() && windows < batch_windows_; waiting_.pop_front()) {
      windows += waiting_.front().unreported;
      jobs.push_back(std::move(waiting_.front()));
    }
    const auto in_parallel = [&](auto step) {
      parallel_for(jobs.size(), [&](std::size_t job) { step(jobs[job]); });
    };
    // One write for each step: a reader never waits for a file to be read.
    const auto in_one_write = [&](auto step) {
      index_.write([&] { std::ranges::for_each(jobs, step); });
      std::erase_if(jobs, [](const IndexingJob& job) { return job.settled; });
    };
    in_parallel([](IndexingJob& job) { identify(job.video); });
    in_one_write([&](IndexingJob& job) { match(job); });
    in_parallel([&](IndexingJob& job) { measure(job); });
    in_one_write([&](IndexingJob& job) { enter(job); });
    std::ranges::move(jobs, std::back_inserter(open_));
  }

  /// Makes `video` a new one if its content is new, and leaves it without content if it cannot be opened.
  static void identify(IndexedVideo& video) try {
    const FileStamp stamp = stamp_of(video.path);
    if (stamp != video.stamp) {
      if (std::string content = content_fingerprint(video.path); content != video.content)
        video = {.path = video.path, .content = std::move(content)};
    }
    video.stamp = stamp;
    video.folder_inode = inode_of(video.path.parent_path());
  } catch (const Error& error) {
    video = {.failure = error.what()};
  }

  /// Takes over what the index has of the same content, under this or any other name.
  void match(IndexingJob& job) {
    IndexedVideo& video = job.video;
    if (video.content.empty()) return settle(job, report_.added);  // whatever the index has of it stays
    if (video.id == 0) {
      auto twins = index_.videos_with_content(video.content);
      std::erase_if(twins, [](const IndexedVideo& twin) { return !twin.finished || !twin.failure.empty(); });
      if (twins.empty()) return;
      const auto moved = std::ranges::find_if(twins, [](const IndexedVideo& twin) {
        std::error_code unknown;
        return !std::filesystem::exists(twin.path, unknown);
      });
      video.duration_s = twins.front().duration_s;
      video.finished = true;
      if (moved == twins.end()) {
        index_.save(video);
        index_.copy_windows(twins.front().id, video.id);
        return settle(job, report_.added);
      }
      video.id = moved->id;
      ++report_.moved;
    }
    index_.save(video);
    if (video.finished) settle(job, report_.unchanged);
  }

  void measure(IndexingJob& job) const try {
    job.video.duration_s = measure_duration_s(job.video.path);
    const auto windows = cut_into_windows(job.video.path, job.video.duration_s, window_s_);
    job.windows.assign(windows.begin(), windows.end());
  } catch (const Error& error) {
    job.video.failure = error.what();
  }

  /// Records the video, and drops the windows that an earlier run embedded.
  void enter(IndexingJob& job) {
    const std::vector<double> done_s = index_.window_starts_s(job.video.id);
    advance(job, std::ssize(done_s));
    std::erase_if(job.windows,
                  [&](const Clip& window) { return std::ranges::binary_search(done_s, window.start_s); });
    save(job);
  }

  void save(IndexingJob& job) {
    IndexedVideo stored = job.video;
    // A failure is remembered only of a file that is still there: its disk may have been pulled out.
    stored.finished = job.windows.empty() && (stored.failure.empty() || is_unchanged(stored));
    if (!stored.finished) stored.failure.clear();
    index_.save(stored);
    job.video.id = stored.id;
    if (job.windows.empty()) settle(job, report_.added);
  }

  void embed_batch() {
    std::vector<Sample> samples;
    for (const IndexingJob& job : open_) {
      const auto room = std::min(batch_windows_ - std::ssize(samples), std::ssize(job.windows));
      for (std::int64_t i = 0; i < room; ++i) samples.push_back({job.video.path.stem(), job.windows[i]});
    }
    if (!model_) model_ = load_model_();
    const SoleProgress sole(*progress_);
    const Stopwatch watch;
    Problems problems;
    const Encoded embedded = model_->embed(samples, options_.cache, problems);
    // Batches grow until they take a few seconds, which keeps all cores busy and is little to lose.
    constexpr double batch_s = 3;
    constexpr std::int64_t largest_batch = 256;
    if (watch.seconds() < batch_s) batch_windows_ = std::min(2 * batch_windows_, largest_batch);
    if (watch.seconds() > 3 * batch_s)
      batch_windows_ = std::max<std::int64_t>(batch_windows_ / 2, thread_count());

    index_.write([&] {
      for (std::int64_t i = 0; i < embedded.size(); ++i) store(embedded.slice(i, i + 1), problems);
    });
  }

  /// Of the first open window.
  void store(const Encoded& embedded, const Problems& problems) {
    IndexingJob& job = open_.front();
    const Clip& window = job.windows.front();
    if (embedded.parts.length(0) > 0 && embedded.whole.isfinite().all().item<bool>()) {
      index_.add_window(job.video.id, window.start_s, window.end_s.value_or(job.video.duration_s),
                        model_->reads_parts() ? embedded : Encoded{embedded.whole});
    } else if (job.video.failure.empty()) {
      const std::vector<std::string> all = problems.list();
      const auto own =
          std::ranges::find_if(all, [&](const auto& line) { return line.contains(window.path.native()); });
      job.video.failure = own != all.end()
                              ? *own
                              : std::format("the model cannot embed {}: {}", window.path.string(),
                                            all.empty() ? "its output is not finite" : all.front());
    }
    job.windows.pop_front();
    advance(job, 1);
    if (!job.windows.empty()) return;
    save(job);
    open_.pop_front();
  }

  void remove_deleted(const FolderListing& listing) {
    for (const IndexedVideo& video : index_.videos()) {
      if (video.path.empty()) {
        index_.remove(video.id);
      } else if (listing.videos().contains(video.path) || !listing.covers(video.path)) {
        continue;
      } else if (options_.prune || listing.shows_deleted(video.path, video.folder_inode)) {
        report_.removed += index_.window_starts_s(video.id).empty() ? 0 : 1;
        index_.remove(video.id);
      } else if (!is_unchanged(video)) {  // else it was indexed by its own name, as a hidden folder can be
        ++report_.unavailable;
      }
    }
  }

  IndexFile& index_;
  const ModelLoader& load_model_;
  const IndexingOptions& options_;
  double window_s_;
  std::shared_ptr<const RetrievalModel> model_;
  std::deque<IndexingJob> waiting_, open_;
  std::int64_t batch_windows_ = thread_count();
  std::optional<Progress> progress_;
  IndexingReport report_;
};

}  // namespace detail

VTX_INLINE IndexingReport update_index(IndexFile& index, const FolderListing& listing,
                                       const ModelLoader& load_model, const IndexingOptions& options) {
  return detail::Indexer(index, load_model, options).run(listing);
}

}  // namespace vtx
