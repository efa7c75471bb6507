#pragma once

#include <cstdint>
#include <span>

#include <vtx/data/sample.hpp>
#include <vtx/models/concept_tagger.hpp>
#include <vtx/train/trainer.hpp>

namespace vtx {

/// fp32 [clips, keywords]: 1 where any of a clip's captions has the word.
at::Tensor keyword_labels(std::span<const Sample> samples, const Words& keywords);

struct LabelledClips {
  at::Tensor features, labels;
};

/// Trains a tagger by binary cross-entropy, summed over the keywords. Validation gives "loss".
class TaggerTask : public Task {
 public:
  /// Standardises the tagger's input on `train`. The tagger must outlive the task.
  TaggerTask(ConceptTagger& tagger, LabelledClips train, LabelledClips validation);

  std::int64_t batches_in(int /*epoch*/) const override;
  void begin_epoch(int epoch, Random random) override;
  at::Tensor loss(std::int64_t batch, Random random) override;
  JsonObject validate() override;

 private:
  static constexpr std::int64_t batch_size = 64;
  static constexpr double dropout = 0.5;

  const ConceptTagger& tagger_;
  LabelledClips train_, validation_;
  std::vector<std::int64_t> order_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/train/impl/tagger_task.ipp>
#endif
