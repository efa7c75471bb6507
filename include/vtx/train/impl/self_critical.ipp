#include <utility>

#include <vtx/cluster/batch_share.hpp>
#include <vtx/kernels/runtime.hpp>
#include <vtx/train/self_critical.hpp>

namespace vtx {

VTX_INLINE SelfCriticalTask::SelfCriticalTask(const Captioner& captioner, const CaptionedClips& train,
                                              Reward reward, const SelfCriticalOptions& options,
                                              double dropout, std::function<JsonObject()> validation)
    : captioner_(captioner),
      train_(train),
      reward_(std::move(reward)),
      options_(options),
      dropout_(dropout),
      validation_(std::move(validation)) {}

VTX_INLINE std::vector<std::vector<Pair>> SelfCriticalTask::batches_of(Random random) const {
  return draw_annotations(train_.captions_per_clip, 1, options_.batch_clips, random);
}

// `found` has the same number of hypotheses for each clip.
VTX_INLINE std::vector<double> SelfCriticalTask::rewards_of(std::span<const std::int64_t> clips,
                                                            std::span<const Hypothesis> found) const {
  std::vector<double> rewards(found.size());
  infer_in_parallel(std::ssize(found), [&](std::size_t i) {
    if (found[i].tokens.back() != captioner_.rules.end) return;
    rewards[i] = reward_(clips[i * clips.size() / found.size()], captioner_.text_of(found[i].tokens));
  });
  return rewards;
}

VTX_INLINE at::Tensor SelfCriticalTask::reinforcement_loss(std::span<const std::int64_t> clips,
                                                           Random random) const {
  const CaptionNetwork& network = captioner_.network();
  const int count = options_.samples;
  const ClipStreams inputs = train_.clips.select(clips);
  const auto start = [&] {
    const at::NoGradGuard no_gradients;
    return network.start(inputs);
  };
  std::vector<Random> keys;
  std::vector<std::int64_t> owners, ids;
  for (std::int64_t row = 0; row < std::ssize(clips); ++row) {
    for (int draw = 0; draw < count; ++draw) keys.push_back(random.fork(clips[row]).fork(draw));
    owners.insert(owners.end(), count, row);
  }
  const auto drawn = sampling_search(*start(), captioner_.rules, keys, {.count = count});
  const at::Tensor rewards = at::tensor(rewards_of(clips, drawn)).view({-1, count});
  const at::Tensor advantages =
      options_.baseline == RewardBaseline::greedy
          ? rewards - at::tensor(rewards_of(clips, greedy_search(*start(), captioner_.rules))).unsqueeze(1)
          : (rewards.unsqueeze(2) - rewards.unsqueeze(1)).sum(2) / (count - 1);

  Ragged tokens;
  for (const Hypothesis& sample : drawn) {
    ids.insert(ids.end(), sample.tokens.begin(), sample.tokens.end());
    tokens.offsets.push_back(std::ssize(ids));
  }
  tokens.rows = index_tensor(ids, train_.captions.rows);
  const at::Tensor losses = network.losses({inputs, owners, tokens}).words;
  return (tokens.with(losses.unsqueeze(1)).means().flatten() * advantages.flatten().to(losses.options()))
      .mean();
}

VTX_INLINE at::Tensor SelfCriticalTask::loss(std::int64_t batch, Random random) {
  const BatchShare own(std::ssize(batches_[batch]));
  const auto pairs = own.of(batches_[batch]);
  std::vector<std::int64_t> clips;
  for (const Pair pair : pairs) clips.push_back(pair.clip);
  const double share = options_.cross_entropy_share;
  at::Tensor total;
  if (share < 1) total = (1 - share) * own.weight() * reinforcement_loss(clips, random.fork("samples"));
  if (share == 0 && !train_.tags.defined()) return total;
  const at::Tensor losses = train_.token_losses(captioner_.network(), pairs, dropout_, random, share).rows;
  const at::Tensor of_references = own.weight_by(losses.size(0)) * losses.mean();
  return total.defined() ? total + of_references : of_references;
}

}  // namespace vtx
