#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <vtx/samplers/batch_sampler.hpp>
#include <vtx/train/retrieval_split.hpp>
#include <vtx/train/trainer.hpp>

namespace vtx {

/// The policies of retrieval training, as values.
struct RetrievalObjective {
  std::vector<std::vector<Pair>> (*epoch)(std::span<const std::int64_t>, int, Random);  ///< a BatchSampler's
  at::Tensor (*loss)(const at::Tensor&, const at::Tensor&);                             ///< a RetrievalLoss's
  int batch_size = 0;
  double dropout = 0;
  /// As in CLIP4Clip's code: a clip that comes twice in a batch is a negative for its own other caption.
  bool repeats_are_negatives = false;
  MemoryPlan memory = {};
  /// One for each training caption, above 0 and at most 1, or none. A clip's captions come up in proportion.
  std::vector<float> caption_weights = {};
};

/// Trains a retriever on batches of captions and their clips. A clip that several of a batch's captions
/// describe is encoded once, and is no negative for any of them.
class RetrievalTask : public Task {
 public:
  /// Standardises the model's projections on `train`. The arguments must outlive the task.
  RetrievalTask(Retriever& model, const RetrievalSplit& train, const RetrievalSplit& validation,
                RetrievalObjective objective);

  std::int64_t batches_in(int /*epoch*/) const override { return batch_count_; }
  void begin_epoch(int epoch, Random random) override;
  at::Tensor loss(std::int64_t batch, Random random) override;
  void constrain() override { model_.limit_scale(); }
  JsonObject validate() override;

 private:
  Retriever& model_;
  const RetrievalSplit &train_, &validation_;
  RetrievalObjective objective_;
  std::int64_t batch_count_;
  std::vector<std::vector<Pair>> batches_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/train/impl/retrieval_task.ipp>
#endif
