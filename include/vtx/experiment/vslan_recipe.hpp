#pragma once

#include <vtx/experiment/table_options.hpp>
#include <vtx/experiment/vslan_row.hpp>
#include <vtx/metrics/caption_metrics.hpp>
#include <vtx/samplers/one_per_second.hpp>

// What VSLAN's tables have in common.
namespace vtx::vslan {

/// η·cross-entropy + (1 − η)·reinforcement, with one sample of each clip, for 40 epochs.
template <class Reward = CiderDReward, int EtaPercent = 30>
using SharedLoss = SelfCritical<
    Reward, SelfCriticalOptions{
                .epochs = 40, .batch_clips = 64, .samples = 1, .cross_entropy_share = EtaPercent / 100.0}>;

/// The streams with these numbers, in this order; without numbers, all. They stand in for the paper's
/// ResNeXt-101 (3D), C3D, VGG-16 and Faster R-CNN, which four --visual-features would put back.
template <int... Numbers>
struct Stack {
  using Model = Vslan<ViTB16, ChangesOf<ViTB16>, DinoV2Small, ClassesOf<ViTB16>>;
  using Loss = TokenCrossEntropy;
  using Reinforcement = SharedLoss<>;
  using Frames = OnePerSecond<12>;
  using Metrics = CaptionMetricSet<Bleu<4>, RougeL, CiderD>;
  static inline const VslanOptions options{.streams = {Numbers...}};
};

inline TableOptions table(const std::string& title) {
  return {
      .title = "VSLAN (our reconstruction), " + title,
      .published_on = "MSVD",
      .columns = {"bleu4", "rouge_l", "cider_d", "drawn_cider_d", "mbleu4", "beams_mbleu4", "div1", "div2"}};
}

}  // namespace vtx::vslan
