#pragma once

#include <string_view>

#include <vtx/experiment/retrieval_options.hpp>
#include <vtx/experiment/row.hpp>
#include <vtx/losses/contrastive.hpp>
#include <vtx/losses/multi_grained.hpp>
#include <vtx/metrics/retrieval.hpp>
#include <vtx/samplers/one_per_second.hpp>
#include <vtx/samplers/shuffled_pairs.hpp>

namespace vtx {

/// X-CLIP as MSVD-Indonesian trains it (Hendria 2023), all but the model. Derive from it and name one.
struct MsvdIdRecipe {
  using Loss = Contrastive<MultiGrained>;  // its similarity also scores at test time
  using Frames = OnePerSecond<12>;
  using Batches = ShuffledPairs;
  using Metrics = StandardRetrievalMetrics;

  static constexpr RetrievalOptions options{.freeze = Freeze::none,
                                            .frozen_blocks = 0,
                                            .epochs = 5,
                                            .batch_size = 16,
                                            .optimizer = AdamKind::bert_adam,
                                            .learning_rate = 1e-4,
                                            .tower_learning_rate = 1e-7,
                                            .decay_rule = DecayRule::all_but_biases,
                                            .unmasked = true,
                                            .repeats_are_negatives = true};

  /// The paper's settings nudge a space that CLIP has learned. Other towers must learn one, from few clips.
  static constexpr RetrievalOptions projected_options{.freeze = Freeze::both,
                                                      .epochs = 5,
                                                      .batch_size = 128,
                                                      .learning_rate = 1e-3,
                                                      .tower_learning_rate = 1e-5,
                                                      .dropout = 0.5,
                                                      .projection_width = 256};

  /// The paper's best row, which is in all three tables: ViT-B/16, pretrained, with no temporal encoder.
  static constexpr Published best{.t2v_r1 = 32.3,
                                  .t2v_r5 = 63.3,
                                  .t2v_r10 = 74.9,
                                  .t2v_mean_rank = 17.5,
                                  .v2t_r1 = 44.9,
                                  .v2t_r5 = 77.6,
                                  .v2t_r10 = 88.8,
                                  .v2t_mean_rank = 6.4};

  static constexpr std::string_view departures =
      "Unlike the paper's code, vtx keeps the towers' weights and moments in fp32, which changes what "
      "tower_learning_rate does, and does not split a batch's negatives.";
};

}  // namespace vtx
