#include <numeric>
#include <utility>

#include <vtx/cluster/batch_share.hpp>
#include <vtx/samplers/grouped_by_clip.hpp>
#include <vtx/train/w2vv_task.hpp>

namespace vtx {

VTX_INLINE W2vvTask::W2vvTask(const W2vvNetwork& network, W2vvPairs train, W2vvObjective objective,
                              std::function<JsonObject()> validation)
    : network_(network),
      train_(std::move(train)),
      objective_(objective),
      validation_(std::move(validation)),
      first_captions_(train_.captions_per_clip.size()),
      batches_(GroupedByClip<1>::epoch(train_.captions_per_clip, objective.batch_size, Random{0})) {
  std::exclusive_scan(train_.captions_per_clip.begin(), train_.captions_per_clip.end(),
                      first_captions_.begin(), std::int64_t{0});
}

VTX_INLINE void W2vvTask::begin_epoch(int /*epoch*/, Random random) {
  batches_ = GroupedByClip<1>::epoch(train_.captions_per_clip, objective_.batch_size, random);
}

VTX_INLINE at::Tensor W2vvTask::loss(std::int64_t batch, Random random) {
  const BatchShare share(std::ssize(batches_[batch]));
  std::vector<std::int64_t> clips, captions;
  std::vector<Random> clip_keys, caption_keys;
  for (const auto [clip, caption] : share.of(batches_[batch])) {
    clips.push_back(clip);
    captions.push_back(first_captions_[clip] + caption);
    clip_keys.push_back(random.fork("clip").fork(clip));
    caption_keys.push_back(random.fork(captions.back()));
  }
  const at::Tensor sentences = share.gather(
      network_.sentence_vectors(train_.sentences.select(captions), {objective_.dropout, caption_keys}));
  const at::Tensor features = train_.clips.index_select(0, index_tensor(clips, train_.clips));
  return objective_.loss(sentences,
                         share.gather(network_.clip_vectors(features, {objective_.dropout, clip_keys})));
}

}  // namespace vtx
