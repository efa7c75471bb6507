#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include <vtx/core/parallel.hpp>
#include <vtx/core/progress.hpp>
#include <vtx/encoders/encode_clips.hpp>
#include <vtx/encoders/encode_texts.hpp>
#include <vtx/experiment/retrieval_estimate.hpp>

namespace vtx {
namespace detail {

// Of all cores, as if they shared the work evenly. The first call packs weights, and is not counted.
template <class Work>
double seconds_for_each(std::int64_t count, Work work) {
  const double cores = thread_count();
  const SerialOperations serial;
  work();
  const Stopwatch watch;
  work();
  return watch.seconds() / static_cast<double>(count) / cores;
}

// The sizes of a run.
struct RetrievalWork {
  double epochs = 0;
  double batches = 0, captions = 0, clips = 0, pairs = 0;          // in the batches of one epoch
  double scored_captions = 0, scored_clips = 0, scored_pairs = 0;  // in validation and test, over the run

  RetrievalWork(const Dataset& dataset, const RetrievalOptions& options, const RetrievalObjective& objective)
      : epochs(options.epochs) {
    std::vector<std::int64_t> captions_per_clip;
    for (const Sample& sample : dataset[Split::train])
      captions_per_clip.push_back(std::ssize(sample.captions));
    for (const auto& batch : objective.epoch(captions_per_clip, objective.batch_size, Random{0})) {
      std::set<std::int64_t> distinct;
      for (const Pair& pair : batch) distinct.insert(pair.clip);
      batches += 1;
      captions += std::ssize(batch);
      clips += std::ssize(distinct);
      pairs += std::ssize(batch) * std::ssize(distinct);
    }
    for (const auto& [split, times] :
         {std::pair{Split::validation, std::max(epochs, 1.0)}, {Split::test, 1}}) {
      const double its_captions = count_captions(dataset[split]), its_clips = dataset[split].size();
      scored_captions += times * its_captions;
      scored_clips += times * its_clips;
      scored_pairs += times * its_captions * its_clips;
    }
  }

  // A backward pass costs two forward ones, and frozen blocks neither.
  double tower_passes(const Tower& tower, const RetrievalOptions& options, double trained,
                      double scored) const {
    const double frozen = std::max(0, options.frozen_blocks_in(tower));
    const double share = std::max(0.0, 1 - frozen / std::max<double>(1, tower.shape.layers));
    return epochs * trained * share * (options.checkpoint_blocks ? 4 : 3) + scored;
  }
};

VTX_INLINE double seconds_per_clip(const VisualTower& tower, int frames) {
  const std::int64_t side = tower.preprocessing.resize.size;
  const std::int64_t timed = tower.reads_whole_clips() ? tower.clip_frames : std::min(frames, 2);
  const at::Tensor pixels = at::zeros({timed, side, side, 3}, at::kByte).to(tower.runtime.device);
  const at::NoGradGuard no_gradients;
  return seconds_for_each(timed, [&] { tower.forward(pixels).cpu(); }) *
         (tower.reads_whole_clips() ? tower.clip_frames : frames);
}

VTX_INLINE void estimate_visual_tower(const RetrieverParts& parts, const RetrievalOptions& options,
                                      const RetrievalWork& work, std::span<const Split> splits,
                                      const RowContext& context, TimeEstimate& estimate) {
  const VisualTower& tower = *parts.visual;
  if (tower.origin.contains("imported")) return;
  if (options.trains_visual()) {
    estimate.own_s += seconds_per_clip(tower, parts.frames.max_frames) *
                      work.tower_passes(tower, options, work.clips, work.scored_clips);
    return;
  }
  std::vector<Clip> clips;
  for (const Split split : splits)
    std::ranges::move(clips_of(context.dataset[split]), std::back_inserter(clips));
  if (const std::int64_t uncached = count_uncached(tower, clips, {parts.frames, context.cache});
      uncached > 0) {
    estimate.shared_s[tower.identity() + parts.frames.name] =
        uncached * seconds_per_clip(tower, parts.frames.max_frames);
  }
}

// Of the head, in training and in scoring.
VTX_INLINE double estimate_head(const Retriever& model, const Encoded& texts, const RetrievalWork& work) {
  const RetrieverParts& parts = model.parts();
  const std::int64_t count = texts.size();
  const Ragged frames =
      Ragged::of_equal(random_normal({count, parts.frames.max_frames, parts.visual->output_width}, Random{0})
                           .to(parts.visual->runtime.device));
  Encoded words, clips;
  double caption_s = 0, clip_s = 0, scoring_s = 0;
  {
    const at::NoGradGuard no_gradients;
    caption_s = seconds_for_each(count, [&] { words = model.embed_texts(texts); });
    clip_s = seconds_for_each(count, [&] { clips = model.embed_clips(frames); });
    scoring_s = seconds_for_each(count * count, [&] { model.scores(words, clips); });
  }
  double seconds =
      work.scored_captions * caption_s + work.scored_clips * clip_s + work.scored_pairs * scoring_s;
  if (work.epochs == 0) return seconds;
  for (const at::Tensor& leaf : {words.whole, words.parts.rows, clips.whole, clips.parts.rows}) {
    if (leaf.is_floating_point()) leaf.requires_grad_();
  }
  const double pair_s = seconds_for_each(count * count, [&] { model.logits(words, clips).sum().backward(); });
  return seconds +
         work.epochs * (3 * (work.captions * caption_s + work.clips * clip_s) + work.pairs * pair_s);
}

}  // namespace detail

VTX_INLINE TimeEstimate estimate_retrieval(const Retriever& model, const RetrievalOptions& options,
                                           const RetrievalObjective& objective, const RowContext& context) {
  constexpr std::size_t timed_captions = 32;
  const RetrieverParts& parts = model.parts();
  const detail::RetrievalWork work(context.dataset, options, objective);
  std::vector splits{Split::validation, Split::test};
  if (options.epochs > 0) splits.push_back(Split::train);

  TimeEstimate estimate;
  detail::estimate_visual_tower(parts, options, work, splits, context, estimate);

  const std::vector<std::string> all = captions_of(context.dataset[Split::train]);
  std::vector<std::string> some(
      std::min<std::size_t>({all.size(), timed_captions, static_cast<std::size_t>(options.batch_size)}));
  for (std::size_t i = 0; i < some.size(); ++i) some[i] = all[i * all.size() / some.size()];
  const Ragged ids = parts.text->tokenize(some, parts.max_words);
  Encoded texts;
  const double caption_s = detail::seconds_for_each(ids.size(), [&] {
    const at::NoGradGuard no_gradients;
    texts = model.text_features(ids);
  });
  if (options.trains_text()) {
    estimate.own_s +=
        caption_s * work.tower_passes(*parts.text, options, work.captions, work.scored_captions);
  } else {
    double& seconds = estimate.shared_s[std::format("{} {}", parts.text->identity(), model.pads())];
    for (const Split split : splits) {
      const std::vector<std::string> captions = captions_of(context.dataset[split]);
      if (!is_cached(*parts.text, captions, parts.max_words, context.cache))
        seconds += caption_s * std::ssize(captions);
    }
  }
  estimate.own_s += detail::estimate_head(model, texts, work);
  return estimate;
}

}  // namespace vtx
