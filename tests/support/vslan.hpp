#pragma once

#include <vtx/captioning.hpp>

namespace vtx::test {

struct TinyVslan {
  using Model = Vslan<AnyVisual, ChangesOf<AnyVisual>>;
  using Loss = TokenCrossEntropy;
  using Reinforcement = SelfCritical<CiderDReward, {.epochs = 1, .samples = 1, .cross_entropy_share = 0.3}>;
  using Frames = OnePerSecond<12>;
  using Metrics = CaptionMetricSet<RougeL, CiderD>;
  static inline const VslanOptions options{.epochs = 25,
                                           .batch_size = 8,
                                           .captions_together = 2,
                                           .learning_rate = 5e-3,
                                           .dropout = 0.1,
                                           .width = 32,
                                           .heads = 2,
                                           .syntax_width = 16,
                                           .tag_width = 8,
                                           .latent_width = 4,
                                           .max_words = 6,
                                           .beams = 2};
};

}  // namespace vtx::test
