#include <algorithm>
#include <array>
#include <format>
#include <limits>
#include <set>
#include <tuple>
#include <utility>

#include <boost/pending/disjoint_sets.hpp>

#include <vtx/core/progress.hpp>
#include <vtx/core/random.hpp>
#include <vtx/data/splitting.hpp>

namespace vtx::detail {

VTX_INLINE std::size_t caption_count(const std::vector<CandidateClip>& clips) {
  std::size_t count = 0;
  for (const CandidateClip& clip : clips) count += clip.sample.captions.size();
  return count;
}

/// Training clips that a video or a group ties together.
struct SplitUnit {
  double draw = 0;
  std::vector<CandidateClip*> clips;
};

VTX_INLINE std::vector<SplitUnit> training_units(std::vector<CandidateClip>& clips) {
  boost::disjoint_sets_with_storage<> sets(clips.size());
  std::map<std::string, std::size_t> first_with;  // "group …" sorts before "video …", and so names its unit
  for (std::size_t index = 0; index < clips.size(); ++index) {
    if (clips[index].split != Split::train) continue;
    const auto tie = [&](const std::string& name) {
      sets.union_set(index, first_with.emplace(name, index).first->second);
    };
    tie("video " + clips[index].video);
    for (const std::string& group : clips[index].groups) tie("group " + group);
  }
  std::map<std::size_t, SplitUnit> by_root;
  for (const auto& [name, index] : first_with) {
    by_root.try_emplace(sets.find_set(index), SplitUnit{Random{0}.fork(name).uniform(), {}});
  }
  for (std::size_t index = 0; index < clips.size(); ++index) {
    if (clips[index].split == Split::train) by_root[sets.find_set(index)].clips.push_back(&clips[index]);
  }
  std::vector<SplitUnit> units;
  units.reserve(by_root.size());
  for (auto& entry : by_root) units.push_back(std::move(entry.second));
  std::ranges::sort(units, {}, &SplitUnit::draw);
  return units;
}

VTX_INLINE void fill_empty_splits(std::vector<CandidateClip>& clips, const Path& folder, Problems& problems) {
  std::vector<std::pair<Split, double>> shares{{Split::test, 0.2}, {Split::validation, 0.1}};
  std::erase_if(
      shares, [&](auto share) { return std::ranges::count(clips, share.first, &CandidateClip::split) > 0; });
  if (shares.empty()) return;
  const std::vector<SplitUnit> units = training_units(clips);
  if (units.empty()) return;
  if (units.size() <= shares.size()) {
    return problems.add(
        std::format("{}: {} video(s) or group(s) are too few to fill train, validation and test; add more",
                    folder.string(), units.size()));
  }
  const auto count_for = [&](double share) {
    return std::max<std::ptrdiff_t>(1,
                                    static_cast<std::ptrdiff_t>(share * static_cast<double>(units.size())));
  };
  auto next = units.begin();
  auto splits_after = std::ssize(shares);  // counting train
  double threshold = 0;
  for (const auto& [split, share] : shares) {
    threshold += share;
    const auto drawn = std::ranges::lower_bound(next, units.end(), threshold, {}, &SplitUnit::draw) - next;
    const auto count = std::clamp(drawn, count_for(share / 2), count_for(share * 2));
    std::size_t moved = 0;
    for (const auto last = next + std::min(count, units.end() - next - splits_after--); next != last;
         ++next) {
      for (CandidateClip* clip : next->clips) clip->split = split;
      moved += next->clips.size();
    }
    note("The dataset names no {} split. Clips set aside for it: {}", name_of(split), moved);
  }
}

VTX_INLINE void find_leaks(const std::vector<CandidateClip>& clips, Problems& problems) {
  const auto describe = [](const CandidateClip& one, const CandidateClip& other) {
    return std::format("{}: {} is in {} but {} ({}) is in {}", one.origin, one.sample.id, name_of(*one.split),
                       other.sample.id, other.origin, name_of(*other.split));
  };
  std::map<std::string, const CandidateClip*> first_of_group;
  std::set<std::pair<std::string, Split>> reported;
  std::map<std::string, std::vector<const CandidateClip*>> ranges_of_video;
  for (const CandidateClip& clip : clips) {
    ranges_of_video[clip.video].push_back(&clip);
    for (const std::string& group : clip.groups) {
      const CandidateClip& first = *first_of_group.emplace(group, &clip).first->second;
      if (first.split != clip.split && reported.emplace(group, *clip.split).second) {
        problems.add(std::format("{}, and both are in the group {}", describe(clip, first), group));
      }
    }
  }
  const auto end_of = [](const CandidateClip* clip) {
    return clip == nullptr ? 0 : clip->sample.clip.end_s.value_or(std::numeric_limits<double>::infinity());
  };
  for (auto& [video, ranges] : ranges_of_video) {
    std::ranges::stable_sort(ranges, {}, [](const CandidateClip* clip) { return clip->sample.clip.start_s; });
    std::map<Split, const CandidateClip*> last_to_end;
    for (const CandidateClip* clip : ranges) {
      for (const auto& [split, other] : last_to_end) {
        if (split != clip->split && end_of(other) > clip->sample.clip.start_s) {
          problems.add(describe(*clip, *other) + ", and their times overlap");
        }
      }
      if (auto& last = last_to_end[*clip->split]; end_of(clip) > end_of(last)) last = clip;
    }
  }
}

VTX_INLINE void keep_at_most(std::vector<CandidateClip>& clips, int limit) {
  struct Quota {
    std::size_t present = 0, taken = 1;
  };
  std::map<Split, Quota> quotas;
  for (const CandidateClip& clip : clips) quotas[*clip.split].present += clip.present ? 1 : 0;
  if (limit < std::ssize(quotas)) {
    throw UsageError("--limit must be at least {} to keep a clip in each split, not {}", quotas.size(),
                     limit);
  }
  // Each further clip goes to the split that is furthest below its share.
  const auto fullness = [](const auto& entry) {
    return static_cast<double>(entry.second.taken) /
           static_cast<double>(std::max<std::size_t>(entry.second.present, 1));
  };
  for (auto total = std::ssize(quotas); total < limit && !quotas.empty(); ++total) {
    const auto neediest = std::ranges::min_element(quotas, {}, fullness);
    if (fullness(*neediest) >= 1) break;
    ++neediest->second.taken;
  }
  std::vector<std::tuple<bool, std::uint64_t, CandidateClip*>> order;
  order.reserve(clips.size());
  for (CandidateClip& clip : clips)
    order.emplace_back(!clip.present, Random{1}.fork(clip.sample.id).next(), &clip);
  std::ranges::sort(order);
  for (const auto& [absent, draw, clip] : order) {
    if (std::size_t& left = quotas[*clip->split].taken; left > 0) {
      --left;
    } else {
      clip->split.reset();
    }
  }
  std::erase_if(clips, [](const CandidateClip& clip) { return !clip.split; });
}

}  // namespace vtx::detail
