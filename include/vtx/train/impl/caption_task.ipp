#include <numeric>
#include <utility>

#include <vtx/samplers/shuffled_pairs.hpp>
#include <vtx/train/caption_task.hpp>

namespace vtx {

VTX_INLINE CaptionedClips CaptionedClips::of(const Captioner& captioner, std::span<const Sample> samples,
                                             ClipStreams clips) {
  CaptionedClips set{std::move(clips)};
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

VTX_INLINE CaptionTask::CaptionTask(const CaptionNetwork& network, const CaptionedClips& train,
                                    const CaptionObjective& objective, std::function<JsonObject()> validation)
    : network_(network),
      train_(train),
      objective_(objective),
      validation_(std::move(validation)),
      first_captions_(train.captions_per_clip.size()) {
  std::exclusive_scan(train.captions_per_clip.begin(), train.captions_per_clip.end(), first_captions_.begin(),
                      std::int64_t{0});
}

VTX_INLINE int CaptionTask::captions_to_draw(int epoch) const {
  return epoch < objective_.teacher_epochs ? every_caption
                                           : objective_.captions_to_draw(epoch, objective_.teacher_epochs);
}

VTX_INLINE std::vector<std::vector<Pair>> CaptionTask::batches_of(int epoch, Random random) const {
  const int k = captions_to_draw(epoch);
  return k == every_caption ? ShuffledPairs::epoch(train_.captions_per_clip, objective_.batch_size, random)
                            : draw_annotations(train_.captions_per_clip, k, objective_.batch_size, random);
}

VTX_INLINE void CaptionTask::begin_epoch(int epoch, Random random) {
  batches_ = batches_of(epoch, random);
  by_clip_ = captions_to_draw(epoch) != every_caption;
}

VTX_INLINE double CaptionTask::backward(std::int64_t batch, Random random) {
  std::vector<std::int64_t> clips, captions, group_starts;
  std::vector<Random> keys;
  for (const auto [clip, caption] : batches_[batch]) {
    if (!by_clip_ || clips.empty() || clips.back() != clip) group_starts.push_back(std::ssize(clips));
    clips.push_back(clip);
    captions.push_back(first_captions_[clip] + caption);
    keys.push_back(random.fork(captions.back()));
  }
  group_starts.push_back(std::ssize(clips));

  const Ragged tokens = train_.captions.select(captions);
  const at::Tensor losses =
      network_.token_losses(train_.clips.select(clips), tokens, {objective_.dropout, keys});
  const at::Tensor lengths = index_tensor(tokens.offsets, losses).diff().to(at::kFloat);
  const at::Tensor means = tokens.with(losses.unsqueeze(1)).means().squeeze(1);
  const at::Tensor loss = objective_.loss({means, group_starts}, lengths, objective_.weights);
  loss.backward();
  return loss.item<double>();
}

}  // namespace vtx
