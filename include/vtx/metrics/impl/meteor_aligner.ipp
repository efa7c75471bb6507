#include <algorithm>
#include <cstdlib>
#include <span>
#include <tuple>
#include <utility>

#include <boost/container/small_vector.hpp>

#include <vtx/metrics/meteor_aligner.hpp>

namespace vtx {
namespace detail::meteor {

class BeamSearch {
 public:
  BeamSearch(std::span<const MeteorMatch> candidates, int reference_words, int hypothesis_words,
             InexactGain gain)
      : candidates_(candidates),
        reference_touches_(reference_words),
        hypothesis_touches_(hypothesis_words),
        gain_(gain) {
    for (const MeteorMatch& match : candidates) {
      for (int& touches : part(reference_touches_, match.reference)) ++touches;
      for (int& touches : part(hypothesis_touches_, match.hypothesis)) ++touches;
    }
  }

  MeteorAlignment run() {
    beam_.emplace_back();
    auto rest = candidates_;
    for (int position = 0; position < std::ssize(reference_touches_); ++position) {
      const auto here =
          std::ranges::find_if(rest, [&](const auto& match) { return match.reference.start > position; });
      next_.clear();
      for (const Path& path : beam_) expand(path, position, {rest.begin(), here});
      rest = {here, rest.end()};
      prune();
    }
    for (Path& path : beam_) close_chunk(path);
    const Path& best = *std::ranges::min_element(beam_, {}, &Path::rank);
    MeteorAlignment alignment{.chunks = best.chunks};
    for (int step = best.history; step != none; step = steps_[step].previous) {
      alignment.matches.push_back(*steps_[step].match);
    }
    return alignment;
  }

 private:
  template <class T>
  using Small = boost::container::small_vector<T, 64>;
  static constexpr int none = -1;
  static constexpr std::ptrdiff_t beam_width = 40;

  struct Path {
    int half_gain = 0, chunks = 0, distance = 0;
    int order = 0;  ///< makes sorting stable
    int reference_end = 0, hypothesis_end = none;
    int history = none;
    const MeteorMatch* taken = nullptr;  ///< joins the history only if the path survives

    std::tuple<int, int, int, int> rank() const { return {-half_gain, chunks, distance, order}; }
  };
  struct Step {
    const MeteorMatch* match;
    int previous;
  };

  static std::span<int> part(Small<int>& words, WordSpan span) {
    return {words.data() + span.start, static_cast<std::size_t>(span.length)};
  }
  static void close_chunk(Path& path) {
    if (std::exchange(path.hypothesis_end, none) != none) ++path.chunks;
  }

  bool is_uncontested(const MeteorMatch& match) {
    return std::ranges::max(part(reference_touches_, match.reference)) == 1 &&
           std::ranges::max(part(hypothesis_touches_, match.hypothesis)) == 1;
  }

  Path extended(Path path, const MeteorMatch& match) const {
    const int words = match.reference.length + match.hypothesis.length;
    if (match.matcher == MeteorMatcher::exact) {
      path.half_gain += 2 * words;
    } else {
      path.half_gain +=
          gain_ == InexactGain::half ? words : 2 * (match.reference.length / 2 + match.hypothesis.length / 2);
    }
    if (path.hypothesis_end != match.hypothesis.start) close_chunk(path);
    path.reference_end = match.reference.end();
    path.hypothesis_end = match.hypothesis.end();
    path.taken = &match;
    return path;
  }

  void emit(const Path& path) {
    next_.push_back(path);
    next_.back().order = static_cast<int>(next_.size());
  }

  void expand(Path path, int position, std::span<const MeteorMatch> here) {
    if (position < path.reference_end) return emit(path);
    if (here.size() == 1 && is_uncontested(here[0])) {
      path.distance += std::abs(position - here[0].hypothesis.start);
      return emit(extended(path, here[0]));
    }
    if (!here.empty()) mark_used(path);
    for (const MeteorMatch& match : here) {
      if (std::ranges::max(part(used_, match.hypothesis)) > 0) continue;
      emit(extended(path, match));
      // METEOR 1.5 charges the distance to the paths made after this one. Published scores depend on it.
      path.distance += std::abs(position - match.hypothesis.start);
    }
    close_chunk(path);
    emit(path);
  }

  void mark_used(const Path& path) {
    used_.assign(hypothesis_touches_.size(), 0);
    for (int step = path.history; step != none; step = steps_[step].previous) {
      std::ranges::fill(part(used_, steps_[step].match->hypothesis), 1);
    }
  }

  void prune() {
    const auto kept = next_.begin() + std::min(beam_width, std::ssize(next_));
    if (kept != next_.end()) std::ranges::nth_element(next_, kept, {}, &Path::rank);
    beam_.assign(next_.begin(), kept);
    std::ranges::sort(beam_, {}, &Path::rank);
    int order = 0;
    for (Path& path : beam_) {
      path.order = order++;
      if (path.taken == nullptr) continue;
      steps_.push_back({std::exchange(path.taken, nullptr), path.history});
      path.history = static_cast<int>(steps_.size()) - 1;
    }
  }

  std::span<const MeteorMatch> candidates_;
  Small<int> reference_touches_, hypothesis_touches_, used_;
  InexactGain gain_;
  Small<Path> beam_, next_;
  Small<Step> steps_;
};

}  // namespace detail::meteor

VTX_INLINE MeteorAlignment meteor_align(std::vector<MeteorMatch> candidates, int reference_words,
                                        int hypothesis_words, InexactGain inexact_gain) {
  std::ranges::stable_sort(candidates, {}, [](const MeteorMatch& match) { return match.reference.start; });
  return detail::meteor::BeamSearch(candidates, reference_words, hypothesis_words, inexact_gain).run();
}

}  // namespace vtx
