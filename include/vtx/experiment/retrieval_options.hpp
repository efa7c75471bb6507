#pragma once

#include <cstdint>
#include <memory>

#include <boost/describe/enum.hpp>

#include <vtx/core/json.hpp>
#include <vtx/models/retriever.hpp>
#include <vtx/nn/optimizer.hpp>
#include <vtx/train/freeze.hpp>
#include <vtx/train/memory_plan.hpp>

namespace vtx {

enum class AdamKind { adamw, bert_adam };
BOOST_DESCRIBE_ENUM(AdamKind, adamw, bert_adam)

/// Which parameters decay. CLIP4Clip's code spares only biases, so its gains and logit scale decay too.
enum class DecayRule { matrices, all_but_biases };
BOOST_DESCRIBE_ENUM(DecayRule, matrices, all_but_biases)

/// A recipe changes these with `static constexpr RetrievalOptions options{…}`, and a user with --set.
struct RetrievalOptions {
  Freeze freeze = Freeze::both;
  int frozen_blocks = 0;  ///< of a pretrained tower that is being trained, as `unfreeze` counts them
  int epochs = 5;
  int batch_size = 128;
  AdamKind optimizer = AdamKind::adamw;
  double learning_rate = 1e-4;            ///< of the head
  double tower_learning_rate = 1e-7;      ///< of pretrained towers, and of the logit scale that they bring
  double untrained_learning_rate = 1e-4;  ///< of towers that start from seeded weights
  double weight_decay = 0.2;
  DecayRule decay_rule = DecayRule::matrices;
  double warmup = 0.1;  ///< the share of all updates
  double max_gradient_norm = 1;
  double dropout = 0;                   ///< on tower features before a projection
  std::int64_t projection_width = 512;  ///< for towers that share no space
  bool start_aligned = false;           ///< the projections start from the closed-form alignment
  bool robust = false;                  ///< draws captions by their `caption_trust`
  int max_words = 32;
  bool unmasked = false;               ///< X-CLIP's score reads padding too, as in its authors' code
  bool repeats_are_negatives = false;  ///< as in RetrievalObjective
  double activation_gib = MemoryPlan().activation_gib;
  bool checkpoint_blocks = MemoryPlan().checkpoint_blocks;
  std::int64_t chunk_size = MemoryPlan().chunk_size;
  double stem_cache_gib = default_stem_cache_gib;

  bool trains_visual() const { return freeze == Freeze::none; }
  bool trains_text() const { return freeze != Freeze::both; }
  /// A tower that was never pretrained has nothing to keep.
  int frozen_blocks_in(const Tower& tower) const { return tower.is_pretrained() ? frozen_blocks : -1; }
};

/// `defaults` with the `assigned` settings in their place. A wrong value is a UsageError.
RetrievalOptions read_retrieval_options(const RetrievalOptions& defaults, const JsonObject& assigned);

/// For the parameters of `model` that have gradients, each at its own rate and decay.
std::unique_ptr<Optimizer> retrieval_optimizer(const Retriever& model, const RetrievalOptions& options);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/experiment/impl/retrieval_options.ipp>
#endif
