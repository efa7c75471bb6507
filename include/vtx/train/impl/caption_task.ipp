#include <numeric>
#include <ranges>
#include <utility>

#include <vtx/cluster/batch_share.hpp>
#include <vtx/samplers/grouped_by_clip.hpp>
#include <vtx/samplers/shuffled_pairs.hpp>
#include <vtx/train/caption_task.hpp>

namespace vtx {

VTX_INLINE CaptionedClips CaptionedClips::of(const Captioner& captioner, std::span<const Sample> samples,
                                             ClipStreams clips) {
  CaptionedClips set{std::move(clips)};
  set.texts = {caption_lists(samples)};
  std::vector<std::int64_t> ids;
  for (const Sample& sample : samples) {
    set.captions_per_clip.push_back(std::ssize(sample.captions));
    for (const std::string& caption : sample.captions) {
      std::ranges::copy(captioner.tokens_of(caption), std::back_inserter(ids));
      set.captions.offsets.push_back(std::ssize(ids));
    }
  }
  set.captions.rows = index_tensor(ids, set.clips.streams.front().rows);
  return set;
}

VTX_INLINE void CaptionedClips::append(const CaptionedClips& other_language) {
  const auto extend = [](Ragged& own, const Ragged& more) {
    const std::int64_t rows = own.offsets.back();
    for (const std::int64_t offset : more.offsets | std::views::drop(1)) own.offsets.push_back(rows + offset);
    own.rows = at::cat({own.rows, more.rows});
  };
  for (std::size_t i = 0; i < clips.streams.size(); ++i)
    extend(clips.streams[i], other_language.clips.streams.at(i));
  extend(captions, other_language.captions);
  if (tags.defined()) tags = at::cat({tags, other_language.tags});
  std::ranges::copy(other_language.captions_per_clip, std::back_inserter(captions_per_clip));
  std::ranges::copy(other_language.texts, std::back_inserter(texts));
}

VTX_INLINE Ragged CaptionedClips::token_losses(const CaptionNetwork& network, std::span<const Pair> pairs,
                                               double dropout, Random random, double word_share,
                                               double progress) const {
  std::vector<std::int64_t> first_captions(captions_per_clip.size()), owners, chosen;
  std::exclusive_scan(captions_per_clip.begin(), captions_per_clip.end(), first_captions.begin(),
                      std::int64_t{0});
  std::vector<Random> keys, clip_keys;
  const Random of_clips = random.fork("clips");
  for (const auto [clip, caption] : pairs) {
    owners.push_back(clip);
    chosen.push_back(first_captions[clip] + caption);
    keys.push_back(random.fork(chosen.back()));
    clip_keys.push_back(of_clips.fork(clip));
  }
  const Ragged tokens = captions.select(chosen);
  const at::Tensor own_tags = tags.defined() ? captions.with(tags).select(chosen).rows : tags;
  auto [losses, own] =
      network.losses({clips, owners, tokens, own_tags, {dropout, keys}, clip_keys, progress});
  if (word_share != 1) losses = losses * word_share;
  return tokens.with((own.defined() ? losses + own : losses).unsqueeze(1));
}

VTX_INLINE CaptionTask::CaptionTask(const CaptionNetwork& network, const CaptionedClips& train,
                                    const CaptionObjective& objective, std::function<JsonObject()> validation)
    : network_(network), train_(train), objective_(objective), validation_(std::move(validation)) {}

VTX_INLINE int CaptionTask::captions_to_draw(int epoch) const {
  return epoch < objective_.teacher_epochs ? every_caption
                                           : objective_.captions_to_draw(epoch, objective_.teacher_epochs);
}

VTX_INLINE std::vector<std::vector<Pair>> CaptionTask::batches_of(int epoch, Random random) const {
  const int k = captions_to_draw(epoch);
  if (k != every_caption) return draw_annotations(train_.captions_per_clip, k, objective_.batch_size, random);
  if (const int together = objective_.captions_together; together > 1) {
    return detail::batches_grouped_by_clip(train_.captions_per_clip, together,
                                           std::max(objective_.batch_size / together, 1), random);
  }
  return ShuffledPairs::epoch(train_.captions_per_clip, objective_.batch_size, random);
}

VTX_INLINE void CaptionTask::begin_epoch(int epoch, Random random) {
  batches_ = batches_of(epoch, random);
  epoch_ = epoch;
}

VTX_INLINE at::Tensor CaptionTask::loss(std::int64_t batch, Random random) {
  const std::vector<Pair>& pairs = batches_[batch];
  const bool by_clip = captions_to_draw(epoch_) != every_caption;
  std::vector<std::int64_t> group_starts{0};
  for (std::int64_t i = 1; i <= std::ssize(pairs); ++i) {
    if (!by_clip || i == std::ssize(pairs) || pairs[i].clip != pairs[i - 1].clip) group_starts.push_back(i);
  }
  // A clip's captions weigh each other, so they stay on one rank.
  const BatchShare groups(std::ssize(group_starts) - 1);
  const Share own{group_starts[groups.first], group_starts[groups.last]};
  std::vector<std::int64_t> own_starts;
  for (std::int64_t group = groups.first; group <= groups.last; ++group)
    own_starts.push_back(group_starts[group] - own.first);
  const double epochs_done = epoch_ + static_cast<double>(batch) / static_cast<double>(batches_.size());
  const Ragged losses =
      train_.token_losses(network_, own.of(pairs), objective_.dropout, random, /*word_share=*/1,
                          epoch_ < objective_.teacher_epochs ? epochs_done / objective_.teacher_epochs : 1);
  const at::Tensor lengths = index_tensor(losses.offsets, losses.rows).diff().to(at::kFloat);
  return (objective_.weighs_tokens ? groups.weight_by(losses.offsets.back()) : groups.weight()) *
         objective_.loss({losses.means().squeeze(1), own_starts}, lengths, objective_.weights);
}

}  // namespace vtx
