#include <algorithm>

#include <vtx/metrics/retrieval.hpp>
#include <vtx/train/retrieval_task.hpp>

namespace vtx {
namespace detail {

// The rows of `features` for at most `most` indices, spread evenly below `count`.
template <class Features>
at::Tensor spread_rows(std::int64_t count, std::int64_t most, Features features) {
  std::vector<at::Tensor> rows(std::min(count, most));
  infer_in_parallel(std::ssize(rows),
                    [&](std::int64_t i) { rows[i] = features(i * count / std::ssize(rows)); });
  return at::cat(rows).detach();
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
      objective_(objective),
      batch_count_(std::ssize(objective.epoch(train.captions_per_clip(), objective.batch_size, Random{0}))) {
  if (model.parts().projection_width == 0) return;
  model.standardise_on(
      detail::spread_rows(std::ssize(train.captions_per_clip()), 1024,
                          [&](std::int64_t clip) { return train.frame_features({&clip, 1}).rows; }),
      detail::spread_rows(std::ssize(train.clip_of_caption()), 2048, [&](std::int64_t caption) {
        return train.text_features({&caption, 1}).parts.rows;
      }));
}

VTX_INLINE void RetrievalTask::begin_epoch(int /*epoch*/, Random random) {
  batches_ = objective_.epoch(train_.captions_per_clip(), objective_.batch_size, random);
}

VTX_INLINE double RetrievalTask::backward(std::int64_t batch, Random random) {
  std::vector<std::int64_t> clips, captions, owners;
  for (const auto [clip, caption] : batches_[batch]) {
    owners.push_back(std::ranges::find(clips, clip) - clips.begin());
    if (owners.back() == std::ssize(clips)) clips.push_back(clip);
    captions.push_back(train_.first_caption(clip) + caption);
  }
  const auto text_keys = detail::sample_keys(random.fork("texts"), captions);
  const auto clip_keys = detail::sample_keys(random.fork("clips"), clips);
  const Encoded texts = train_.text_features(captions);
  const Ragged frames = train_.frame_features(clips);
  const at::Tensor logits =
      model_.logits(model_.embed_texts(texts, {objective_.dropout, text_keys}),
                    model_.embed_clips(frames, {objective_.dropout, clip_keys}), {text_keys, clip_keys});
  const at::Tensor loss = objective_.loss(logits, index_tensor(owners, logits));
  loss.backward();
  train_.back_propagate(captions, texts);
  train_.back_propagate(clips, frames);
  return loss.item<double>();
}

VTX_INLINE JsonObject RetrievalTask::validate() {
  return StandardRetrievalMetrics::evaluate(validation_.ranks());
}

}  // namespace vtx
