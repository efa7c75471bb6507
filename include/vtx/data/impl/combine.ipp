#include <algorithm>
#include <format>
#include <limits>
#include <map>
#include <ranges>
#include <set>
#include <utility>
#include <vector>

#include <vtx/core/progress.hpp>
#include <vtx/data/combine.hpp>
#include <vtx/data/msvd.hpp>
#include <vtx/io/hash.hpp>

namespace vtx {
namespace detail {

struct CombinedClip {
  const Sample* sample;
  const Dataset* from;
  Split split;
};

/// Within one dataset, loading has looked for leaks already.
class LeakSearch {
 public:
  explicit LeakSearch(std::span<const CombinedClip> clips) {
    std::map<std::string_view, std::vector<const CombinedClip*>> by_id;
    std::map<std::uintmax_t, std::vector<const CombinedClip*>> by_size;
    for (const CombinedClip& clip : clips) {
      by_id[clip.sample->id].push_back(&clip);
      if (!clip.sample->clip.path.empty()) by_size[file_size(clip.sample->clip.path)].push_back(&clip);
    }
    for (const auto& group : by_size | std::views::values) compare_files(group);
    for (const auto& group : by_id | std::views::values) {
      for (const CombinedClip* one : group) {
        for (const CombinedClip* other : group) compare_namesakes(*one, *other);
      }
    }
  }

  void report(Problems& problems) const {
    constexpr std::size_t shown = 10;
    for (const auto& leak : leaks_ | std::views::values | std::views::take(shown)) problems.add(leak);
    if (leaks_.size() > shown)
      problems.add(std::format("{} more clips are in two splits", leaks_.size() - shown));
    if (leaks_.empty() && !namesakes_.empty()) {
      note(
          "warning: {} ids, such as {}, are in different splits of two datasets. Their files and captions "
          "differ, so "
          "they count as different clips",
          namesakes_.size(), *namesakes_.begin());
    }
  }

 private:
  static bool crosses(const CombinedClip& one, const CombinedClip& other) {
    return one.from != other.from && one.split < other.split;
  }

  void add(const CombinedClip& one, const CombinedClip& other) {
    leaks_.try_emplace(
        &other, std::format("{} of {} is in {}, but is the same clip as {} of {}, in {}; remove one of them",
                            other.sample->id, other.from->name, name_of(other.split), one.sample->id,
                            one.from->name, name_of(one.split)));
  }

  // Only files of one size in several datasets are read.
  void compare_files(std::span<const CombinedClip* const> group) {
    if (std::ranges::all_of(group, [&](const auto* clip) { return clip->from == group[0]->from; })) return;
    std::map<Path, std::string> content_of;
    std::map<std::string, std::vector<const CombinedClip*>> by_content;
    for (const CombinedClip* clip : group) {
      const auto [entry, is_new] = content_of.try_emplace(canonical(clip->sample->clip.path));
      if (is_new) entry->second = fingerprint(MappedFile(entry->first).bytes());
      by_content[entry->second].push_back(clip);
    }
    const auto starts_before_end = [](const CombinedClip* one, const CombinedClip* other) {
      return one->sample->clip.start_s <
             other->sample->clip.end_s.value_or(std::numeric_limits<double>::infinity());
    };
    for (const auto& same : by_content | std::views::values) {
      for (const CombinedClip* one : same) {
        for (const CombinedClip* other : same) {
          if (crosses(*one, *other) && starts_before_end(one, other) && starts_before_end(other, one))
            add(*one, *other);
        }
      }
    }
  }

  void compare_namesakes(const CombinedClip& one, const CombinedClip& other) {
    if (!crosses(one, other)) return;
    const auto& captions = one.sample->captions;
    if (msvd::split_of(one.sample->id) ||
        std::ranges::find_first_of(captions, other.sample->captions) != captions.end()) {
      add(one, other);
    } else {
      namesakes_.insert(one.sample->id);
    }
  }

  std::map<const CombinedClip*, std::string> leaks_;
  std::set<std::string_view> namesakes_;
};

}  // namespace detail

VTX_INLINE Dataset combine_datasets(Dataset base, std::span<const Dataset> training,
                                    const std::optional<Dataset>& test, Problems& problems) {
  if (training.empty() && !test) return base;
  Dataset combined{.name = base.name, .language = base.language, .skipped_clips = base.skipped_clips};
  std::vector<detail::CombinedClip> clips;
  const auto take = [&](const Dataset& from, Split split) {
    if (from[split].empty()) problems.add(std::format("{} has no {} clips", from.name, name_of(split)));
    for (const Sample& sample : from[split]) clips.push_back({&sample, &from, split});
    if (&from == &base) return;
    combined.skipped_clips += from.skipped_clips;
    combined.name += (split == Split::test ? ", tested on " : " + ") + from.name;
    if (from.language != base.language) combined.name += std::format(" in {}", from.language);
  };
  take(base, Split::train);
  take(base, Split::validation);
  for (const Dataset& more : training) take(more, Split::train);
  take(test ? *test : base, Split::test);
  detail::LeakSearch(clips).report(problems);

  std::set<std::string> ids;
  for (const auto& [sample, from, split] : clips) {
    Sample& added = combined.splits.at(std::to_underlying(split)).emplace_back(*sample);
    while (!ids.insert(added.id).second) added.id = from->name + "/" + added.id;
  }
  for (auto& samples : combined.splits) std::ranges::sort(samples, {}, &Sample::id);
  combined.checksum = dataset_checksum(combined);
  return combined;
}

}  // namespace vtx
