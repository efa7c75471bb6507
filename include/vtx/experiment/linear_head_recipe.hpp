#pragma once

#include <vtx/encoders/fused_towers.hpp>
#include <vtx/encoders/mean_pool.hpp>
#include <vtx/experiment/retrieval_options.hpp>
#include <vtx/losses/contrastive.hpp>
#include <vtx/losses/cosine.hpp>
#include <vtx/metrics/retrieval.hpp>
#include <vtx/models/dual_encoder.hpp>
#include <vtx/samplers/one_per_second.hpp>

namespace vtx {

/// The plainest trained retrieval, as a baseline: a linear map on each frozen tower, and a contrastive loss.
struct LinearHeadRecipe {
  using Model = DualEncoder<Towers<ViTB16, MultilingualClipText>, MeanPool>;
  using Loss = Contrastive<Cosine>;
  using Frames = OnePerSecond<12>;
  using Metrics = StandardRetrievalMetrics;

  static constexpr RetrievalOptions options{
      .learning_rate = 1e-3,
      .dropout = 0.5,
      .projection_width = 256,
      .max_words = FusedText::max_tokens};  // so that it shares its text features with Aligned rows
};

}  // namespace vtx
