#include <algorithm>
#include <numeric>
#include <utility>

#include <malloc.h>

#include <vtx/cluster/batch_share.hpp>
#include <vtx/metrics/retrieval.hpp>
#include <vtx/train/retrieval_task.hpp>

namespace vtx {
namespace detail {

// At most `most` indices, spread evenly below `count`.
VTX_INLINE std::vector<std::int64_t> spread_indices(std::int64_t count, std::int64_t most) {
  std::vector<std::int64_t> indices(std::min(count, most));
  for (std::int64_t i = 0; i < std::ssize(indices); ++i) indices[i] = i * count / std::ssize(indices);
  return indices;
}

// In the order in which they first come.
VTX_INLINE std::vector<std::int64_t> distinct_clips(std::span<const Pair> batch) {
  std::vector<std::int64_t> clips;
  for (const Pair& pair : batch) {
    if (!std::ranges::contains(clips, pair.clip)) clips.push_back(pair.clip);
  }
  return clips;
}

VTX_INLINE std::vector<Random> sample_keys(Random random, std::span<const std::int64_t> samples) {
  std::vector<Random> keys;
  for (const std::int64_t sample : samples) keys.push_back(random.fork(sample));
  return keys;
}

}  // namespace detail

VTX_INLINE RetrievalTask::RetrievalTask(Retriever& model, const RetrievalSplit& train,
                                        const RetrievalSplit& validation, RetrievalObjective objective)
    : model_(model),
      train_(train),
      validation_(validation),
      objective_(std::move(objective)),
      batch_count_(
          std::ssize(objective_.epoch(train.captions_per_clip(), objective_.batch_size, Random{0}))) {
  const RetrieverParts& parts = model.parts();
  if (!parts.visual->is_frozen() || !parts.text->is_frozen()) {
    // Each update frees gigabytes that the next needs again; given back, they would be faulted in page by
    // page.
    mallopt(M_TRIM_THRESHOLD, -1);
  }
  if (parts.projection_width == 0) return;
  const std::int64_t clips = parts.visual->is_frozen() ? 1024 : 128;  // the latter go through the tower
  model.standardise_on(
      train.frame_features(detail::spread_indices(std::ssize(train.captions_per_clip()), clips)).rows,
      train.text_features(detail::spread_indices(std::ssize(train.clip_of_caption()), 2048)).parts.rows);
}

VTX_INLINE void RetrievalTask::begin_epoch(int /*epoch*/, Random random) {
  batches_ = objective_.epoch(train_.captions_per_clip(), objective_.batch_size, random);
  if (objective_.caption_weights.empty()) return;
  // Rejection sampling, which leaves every batch its size and works with any loss.
  Random draws = random.fork("weights");
  for (auto& batch : batches_) {
    for (auto& [clip, caption] : batch) {
      while (draws.uniform() >= objective_.caption_weights[train_.first_caption(clip) + caption])
        caption = static_cast<std::int64_t>(draws.below(train_.captions_per_clip()[clip]));
    }
  }
}

VTX_INLINE at::Tensor RetrievalTask::loss(std::int64_t batch, Random random) {
  if (batch + 1 < std::ssize(batches_)) {
    const std::vector<std::int64_t> next = detail::distinct_clips(batches_[batch + 1]);
    train_.prefetch(BatchShare(std::ssize(next)).of(next));
  }
  std::vector<std::int64_t> clips = detail::distinct_clips(batches_[batch]), captions, owners;
  for (const auto [clip, caption] : batches_[batch]) {
    owners.push_back(std::ranges::find(clips, clip) - clips.begin());
    captions.push_back(train_.first_caption(clip) + caption);
  }
  // A rank encodes its share of both, and scores its captions against the clips of all.
  const BatchShare text_share(std::ssize(captions)), clip_share(std::ssize(clips));
  const auto text_keys = detail::sample_keys(random.fork("texts"), text_share.of(captions));
  auto clip_keys = detail::sample_keys(random.fork("clips"), clips);
  Chunks chunks(objective_.memory);
  const Encoded texts = train_.text_features(text_share.of(captions), chunks);
  const Ragged frames = train_.frame_features(clip_share.of(clips), chunks);
  const Encoded queries = model_.embed_texts(texts, {objective_.dropout, text_keys});
  Encoded candidates =
      clip_share.gather(model_.embed_clips(frames, {objective_.dropout, clip_share.of(clip_keys)}));
  if (objective_.repeats_are_negatives) {
    candidates = candidates.select(owners);
    clips.clear();
    for (const Pair& pair : batches_[batch]) clips.push_back(pair.clip);
    std::ranges::iota(owners, 0);
    clip_keys = detail::sample_keys(random.fork("clips"), clips);
  }
  const at::Tensor logits = text_share.gather(model_.logits(queries, candidates, {text_keys, clip_keys}));
  return objective_.loss(logits, index_tensor(owners, logits));
}

VTX_INLINE JsonObject RetrievalTask::validate() {
  return StandardRetrievalMetrics::evaluate(validation_.ranks());
}

}  // namespace vtx
