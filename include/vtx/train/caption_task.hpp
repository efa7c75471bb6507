#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include <vtx/losses/cross_entropy.hpp>
#include <vtx/models/captioner.hpp>
#include <vtx/train/trainer.hpp>

namespace vtx {

/// Clips and their captions, as a network reads them.
struct CaptionedClips {
  ClipStreams clips;
  Ragged captions;  ///< int64 ids, in the order of their clips
  std::vector<std::int64_t> captions_per_clip;
  /// The captions as written, in a part for each language. A clip comes once in each.
  std::vector<CaptionLists> texts = {};
  at::Tensor tags = {};  ///< int64, one for each token, for a network that reads tags

  /// `clips` is what `captioner` read of the samples.
  static CaptionedClips of(const Captioner& captioner, std::span<const Sample> samples, ClipStreams clips);
  void append(const CaptionedClips& other_language);

  /// Each pair's token losses [tokens, 1] under teacher forcing, with dropout keyed by `random` and the
  /// caption: `word_share` of the cross-entropy, and all of any loss of the network's own.
  Ragged token_losses(const CaptionNetwork& network, std::span<const Pair> pairs, double dropout,
                      Random random, double word_share = 1, double progress = 1) const;
};

/// The policies of caption training, as values.
struct CaptionObjective {
  int (*captions_to_draw)(int, int);  ///< an AnnotationSchedule's
  at::Tensor (*loss)(const Ragged&, const at::Tensor&, const ProfessionalOptions&);  ///< a CaptionLoss's
  int teacher_epochs = 0, batch_size = 0;
  double dropout = 0;
  ProfessionalOptions weights = {};
  bool weighs_tokens = false;  ///< whether `loss` is a mean over tokens rather than clips
  int captions_together = 1;   ///< of one clip in a batch, in epochs that visit every caption

  template <CaptionLoss Loss>
  static CaptionObjective of() {
    return {.captions_to_draw = Loss::Annotations::captions_to_draw,
            .loss = Loss::loss,
            .weighs_tokens = requires { requires Loss::weighs_tokens; }};
  }
};

/// Trains a captioning network with teacher forcing: first on all pairs of a clip and a caption, shuffled,
/// and then on the captions that the annotation schedule draws.
class CaptionTask : public Task {
 public:
  /// `network` and `train` must outlive the task.
  CaptionTask(const CaptionNetwork& network, const CaptionedClips& train, const CaptionObjective& objective,
              std::function<JsonObject()> validation);

  std::int64_t batches_in(int epoch) const override { return std::ssize(batches_of(epoch, Random{0})); }
  void begin_epoch(int epoch, Random random) override;
  at::Tensor loss(std::int64_t batch, Random random) override;
  JsonObject validate() override { return validation_(); }

 private:
  int captions_to_draw(int epoch) const;
  std::vector<std::vector<Pair>> batches_of(int epoch, Random random) const;

  const CaptionNetwork& network_;
  const CaptionedClips& train_;
  CaptionObjective objective_;
  std::function<JsonObject()> validation_;
  std::vector<std::vector<Pair>> batches_;
  int epoch_ = 0;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/train/impl/caption_task.ipp>
#endif
