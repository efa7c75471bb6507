#include <algorithm>
#include <format>
#include <map>
#include <set>
#include <system_error>
#include <unordered_map>

#include <vtx/core/progress.hpp>
#include <vtx/data/captions.hpp>
#include <vtx/data/dataset.hpp>
#include <vtx/data/dataset_files.hpp>
#include <vtx/data/msvd.hpp>
#include <vtx/data/published_name.hpp>
#include <vtx/data/splitting.hpp>
#include <vtx/io/hash.hpp>
#include <vtx/io/lines.hpp>

namespace vtx {

VTX_INLINE std::string dataset_checksum(const Dataset& dataset) {
  std::string text;
  for (const Split split : all_splits) {
    for (const Sample& sample : dataset[split]) {
      text +=
          std::format("{} {} {}\n", name_of(split), sample.captions.size(), sample.id);  // ids hold the times
      for (const std::string& caption : sample.captions) text.append(caption) += '\n';
    }
  }
  return fingerprint(text);
}

namespace detail {

VTX_INLINE void report_video_fault(const DatasetOptions& options, Problems& problems, std::string fault) {
  if (options.skip_damaged) return note("Skipped: {}", fault);
  problems.add(std::move(fault));
}

class DatasetLoader {
 public:
  DatasetLoader(const DatasetOptions& options, Problems& problems)
      : options_(options),
        problems_(problems),
        files_(find_dataset_files(options.folder, options.language)),
        msvd_aliases_(files_.is_published_msvd() || files_.has_msvd_mapping),
        videos_(files_.videos, msvd_aliases_) {}

  Dataset load() {
    read_clips();
    note_uncaptioned_videos();
    assign_splits();
    drop_clips_without_split();
    if (!options_.only) fill_empty_splits(clips_, options_.folder, problems_);
    find_leaks(clips_, problems_);
    if (options_.only) std::erase_if(clips_, [&](const auto& clip) { return clip.split != options_.only; });
    if (options_.limit) apply_limit(*options_.limit);

    const std::size_t listed = clips_.size();
    Dataset dataset{.language = files_.language};
    if (options_.needs_videos) dataset.missing_videos = drop_clips_without_file();
    if (options_.skip_damaged) dataset.skipped_clips = listed - clips_.size();
    dataset.name = published_name(clips_, files_);
    if (dataset.name.empty())
      dataset.name =
          (std::filesystem::absolute(options_.folder) / "").lexically_normal().parent_path().filename();
    for (CandidateClip& clip : clips_)
      dataset.splits.at(std::to_underlying(*clip.split)).push_back(std::move(clip.sample));
    dataset.checksum = dataset_checksum(dataset);
    return dataset;
  }

 private:
  static constexpr std::size_t missing_videos_shown = 25;

  /// One id for all the ways to name a file: the first that was asked for.
  const std::string& video_id(const std::string& written) {
    const auto [entry, is_new] = id_of_written_.try_emplace(written);
    if (is_new) {
      const std::string id = msvd_aliases_ ? msvd::resolve_alias(written) : written;
      const auto paths = videos_.find(id);
      entry->second = paths.size() == 1 ? id_of_file_.emplace(paths[0].native(), id).first->second : id;
    }
    return entry->second;
  }

  void set_split(CandidateClip& clip, Split split, const std::string& origin) {
    const auto [first, is_first] = split_origins_.try_emplace(clip.sample.id, origin);
    if (is_first) clip.split = split;
    if (clip.split != split && conflicts_.emplace(clip.sample.id, split).second) {
      problems_.add(std::format("{}: {} is in {}, but {} puts it in {}; splits must not overlap", origin,
                                clip.sample.id, name_of(split), first->second, name_of(*clip.split)));
    }
  }

  void add_caption(CandidateClip& clip, Caption& caption, const Path& file) {
    clip.sample.captions.push_back(std::move(caption.text));
    if (!caption.group.empty() && (clip.groups.empty() || clip.groups.back() != caption.group))
      clip.groups.push_back(caption.group);
    if (caption.split.empty() || !files_.lists.empty()) return;
    try {
      set_split(clip, parse_split(caption.split), file_and_line(file, caption.line));
    } catch (const Error& error) {
      problems_.add(std::format("{}: {}", file_and_line(file, caption.line), error.what()));
    }
  }

  void read_clips() {
    std::map<std::string, CandidateClip> by_id;
    for (const Path& file : files_.captions) {
      std::vector<Caption> captions = read_captions(file, problems_, {.language = files_.language});
      if (!files_.lists.empty() && !captions.empty() && !captions[0].split.empty())
        note("The list files override the splits in {}", file.string());
      std::ranges::stable_sort(captions, {},
                               &Caption::id);  // so that file order does not choose a video's id
      for (Caption& caption : captions) {
        const std::string& video = video_id(caption.id);
        const double start_s = caption.start_s.value_or(0);
        const std::string id = video + caption.range_suffix();
        const auto [entry, is_new] = by_id.try_emplace(id);
        if (is_new) {
          const auto paths = videos_.find(video);
          entry->second = {{id, {paths.size() == 1 ? paths[0] : Path(), start_s, caption.end_s}, {}},
                           video,
                           file_and_line(file, caption.line)};
          entry->second.present = paths.size() == 1 || !options_.needs_videos;
        }
        add_caption(entry->second, caption, file);
      }
    }
    for (auto& entry : by_id) clips_.push_back(std::move(entry.second));
  }

  void note_uncaptioned_videos() const {
    const auto is_unused = [&](const Path& video) { return !id_of_file_.contains(video.native()); };
    if (const auto count = std::ranges::count_if(videos_.all(), is_unused)) {
      note("Videos left out for having no captions: {}, such as {}", count,
           std::ranges::find_if(videos_.all(), is_unused)->string());
    }
  }

  void assign_splits() {
    const auto in_msvd = [](const CandidateClip& clip) { return msvd::split_of(clip.sample.id).has_value(); };
    const auto trains_msvd = [](const CandidateClip& clip) {
      return msvd::split_of(clip.sample.id) == Split::train;
    };
    const bool unsplit = files_.lists.empty() && split_origins_.empty();
    if (files_.is_published_msvd()
            ? std::ranges::any_of(clips_, in_msvd)
            : unsplit && std::ranges::all_of(clips_, in_msvd) && std::ranges::any_of(clips_, trains_msvd)) {
      note("{}: using MSVD's standard split{}", options_.folder.string(),
           unsplit ? "" : ", whatever the files say");
      for (CandidateClip& clip : clips_) clip.split = msvd::split_of(clip.sample.id);
      return;
    }
    if (unsplit) borrow_msrvtt_splits();
    read_lists();
    const bool names_train = std::ranges::count(clips_, Split::train, &CandidateClip::split) > 0;
    for (CandidateClip& clip : clips_) {
      if (clip.split) continue;
      if (!names_train && !files_.lists.contains(Split::train)) {
        clip.split = unsplit ? options_.only.value_or(Split::train) : Split::train;
      } else if (files_.lists.empty()) {
        problems_.add(std::format("{}: {} has no split, though other clips do", clip.origin, clip.sample.id));
      }
    }
  }

  void borrow_msrvtt_splits() {
    std::unordered_map<std::string, std::optional<Split>> official;
    for (const Path& file : files_.msrvtt_annotations) {
      if (std::ranges::count(files_.captions, file) > 0) continue;
      for (const Caption& caption : read_captions(file, problems_))
        official[caption.id] = find_split(caption.split);
    }
    // Those of an excerpt, such as the test videos alone, would leave nothing to train on.
    if (std::ranges::none_of(clips_, [&](const auto& clip) { return official[clip.video] == Split::train; }))
      return;
    for (CandidateClip& clip : clips_) clip.split = official[clip.video];
  }

  void read_lists() {
    std::unordered_map<std::string, std::vector<CandidateClip*>> named;
    for (CandidateClip& clip : clips_) {
      named[clip.video].push_back(&clip);
      if (clip.sample.id != clip.video) named[clip.sample.id].push_back(&clip);
    }
    for (const auto& [split, file] : files_.lists) {
      try {
        const std::vector<ListedId> ids = read_id_list(file);
        if (ids.empty()) throw Error("{} lists no clips; add some or remove the file", file.string());
        for (const auto& [id, line] : ids) {
          const auto& clips = named[video_id(id)];
          for (CandidateClip* clip : clips) set_split(*clip, split, file_and_line(file, line));
          if (clips.empty() && !clips_.empty()) {
            problems_.add(std::format("{}: {:.80} has no captions in {}", file_and_line(file, line), id,
                                      files_.captions[0].filename().string()));
          }
        }
      } catch (const Error& error) {
        problems_.add(error.what());
      }
    }
  }

  void drop_clips_without_split() {
    const auto dropped =
        std::ranges::stable_partition(clips_, [](const auto& clip) { return clip.split.has_value(); });
    const std::vector<CandidateClip> rest(std::make_move_iterator(dropped.begin()),
                                          std::make_move_iterator(dropped.end()));
    clips_.erase(dropped.begin(), dropped.end());
    if (rest.empty()) return;
    note("Clips left out for being in no split: {}, such as {:.80} ({}). Their captions: {}", rest.size(),
         rest[0].sample.id, rest[0].origin, caption_count(rest));
    // A caption file may cover more than the lists do. Where it mostly does not, a lone caption whose id
    // names nothing is a mistyped or lost id.
    if (caption_count(rest) > caption_count(clips_) || files_.source == CaptionSource::msvd_corpus) return;
    for (const CandidateClip& clip : rest) {
      if (clip.sample.captions.size() == 1 && videos_.find(clip.video).empty()) {
        problems_.add(
            std::format("{}: \"{:.80}\" is no video and is in no split; correct the id or remove the line",
                        clip.origin, clip.video));
      }
    }
  }

  void apply_limit(int limit) {
    const std::size_t total = clips_.size();
    const auto absent = std::ranges::count_if(clips_, [](const auto& clip) { return !clip.present; });
    keep_at_most(clips_, limit);
    note("--limit keeps {} of {} clips{}", clips_.size(), total,
         absent == 0 ? "" : std::format(", passing over {} whose video is missing or ambiguous", absent));
  }

  /// Returns the missing videos' ids.
  std::vector<std::string> drop_clips_without_file() {
    std::vector<std::string> missing;
    const auto is_usable = [&](const CandidateClip& clip) {
      const auto paths = videos_.find(clip.video);
      if (paths.size() == 1) {
        std::error_code failure;
        if (std::filesystem::file_size(paths[0], failure) > 0 && !failure) return true;
        report_video_fault(
            options_, problems_,
            std::format("{}: {}", paths[0].string(),
                        failure ? "cannot be read: " + failure.message() : "the file is empty"));
      } else if (!paths.empty()) {
        report_video_fault(options_, problems_,
                           std::format("{}: {} may be {} or {}; rename one, or write its subfolder in the id",
                                       clip.origin, clip.video, paths[0].string(), paths[1].string()));
      } else if (missing.push_back(clip.video); missing.size() <= missing_videos_shown) {
        report_video_fault(options_, problems_,
                           std::format("{}: the video {:.200} is missing from {}{}", clip.origin, clip.video,
                                       files_.videos.string(), videos_.hint_for(clip.video)));
      }
      return false;
    };
    std::unordered_map<std::string, bool> usable;
    for (const CandidateClip& clip : clips_) {
      if (!usable.contains(clip.video)) usable[clip.video] = is_usable(clip);
    }
    std::erase_if(clips_, [&](const CandidateClip& clip) { return !usable[clip.video]; });
    if (missing.size() > missing_videos_shown) {
      report_video_fault(options_, problems_,
                         std::format("{}: {} more videos are missing, {} of {} in all; `vtx check --json` "
                                     "names them, and --limit uses "
                                     "those present",
                                     files_.videos.string(), missing.size() - missing_videos_shown,
                                     missing.size(), usable.size()));
    }
    return missing;
  }

  const DatasetOptions& options_;
  Problems& problems_;
  DatasetFiles files_;
  bool msvd_aliases_;
  VideoIndex videos_;
  std::vector<CandidateClip> clips_;  ///< sorted by id
  std::unordered_map<std::string, std::string> id_of_written_, id_of_file_, split_origins_;
  std::set<std::pair<std::string, Split>> conflicts_;
};

}  // namespace detail

VTX_INLINE Dataset load_dataset(const DatasetOptions& options, Problems& problems) {
  return detail::DatasetLoader(options, problems).load();
}

}  // namespace vtx
