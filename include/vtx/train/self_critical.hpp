#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include <boost/describe/enum.hpp>

#include <vtx/metrics/caption_reward.hpp>
#include <vtx/train/caption_task.hpp>

namespace vtx {

/// What a sample must beat: the greedy caption (Rennie et al. 2017), or the mean of the clip's other samples
/// (Luo 2020), which needs two and saves a search.
enum class RewardBaseline { greedy, other_samples };
BOOST_DESCRIBE_ENUM(RewardBaseline, greedy, other_samples)

struct SelfCriticalOptions {
  int epochs = 10;  ///< each visits every clip once
  int batch_clips = 16, samples = 4;
  double learning_rate = 1e-4;
  double cross_entropy_share = 0;  ///< η
  RewardBaseline baseline = RewardBaseline::greedy;
};

/// A CaptionReward as a value.
using Reward = std::function<double(std::size_t clip, std::string_view caption)>;

/// Self-critical sequence training. For samples y of T tokens, and one reference of each clip:
///
///     loss = (1 − η)·mean of (R(y) − baseline)·(−ln p(y))/T + η·mean token loss of the references
///
/// Samples are drawn and scored without dropout. One that reaches the length limit before its end earns 0.
/// What a network learns from the references' tags is added in full.
class SelfCriticalTask : public Task {
 public:
  /// `captioner` and `train` must outlive the task. `reward` takes an index of `train`'s clips, and `dropout`
  /// is for the references.
  SelfCriticalTask(const Captioner& captioner, const CaptionedClips& train, Reward reward,
                   const SelfCriticalOptions& options, double dropout,
                   std::function<JsonObject()> validation);

  std::int64_t batches_in(int /*epoch*/) const override { return std::ssize(batches_of(Random{0})); }
  void begin_epoch(int /*epoch*/, Random random) override { batches_ = batches_of(random); }
  at::Tensor loss(std::int64_t batch, Random random) override;
  JsonObject validate() override { return validation_(); }

 private:
  std::vector<std::vector<Pair>> batches_of(Random random) const;
  std::vector<double> rewards_of(std::span<const std::int64_t> clips,
                                 std::span<const Hypothesis> found) const;
  at::Tensor reinforcement_loss(std::span<const std::int64_t> clips, Random random) const;

  const Captioner& captioner_;
  const CaptionedClips& train_;
  Reward reward_;
  SelfCriticalOptions options_;
  double dropout_;
  std::function<JsonObject()> validation_;
  std::vector<std::vector<Pair>> batches_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/train/impl/self_critical.ipp>
#endif
