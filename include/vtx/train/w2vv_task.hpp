#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include <vtx/models/w2vv_network.hpp>
#include <vtx/samplers/batch_sampler.hpp>
#include <vtx/train/trainer.hpp>

namespace vtx {

/// Clips and their captions, as a W2vvNetwork reads them.
struct W2vvPairs {
  at::Tensor clips;
  Ragged sentences;  ///< in the order of their clips
  std::vector<std::int64_t> captions_per_clip;
};

struct W2vvObjective {
  at::Tensor (*loss)(const at::Tensor&, const at::Tensor&);  ///< an EmbeddingLoss's
  int batch_size;
  double dropout;
};

/// A batch holds distinct clips with one caption each, and an epoch visits every caption once.
class W2vvTask : public Task {
 public:
  /// `network` must outlive the task.
  W2vvTask(const W2vvNetwork& network, W2vvPairs train, W2vvObjective objective,
           std::function<JsonObject()> validation);

  std::int64_t batches_in(int /*epoch*/) const override { return std::ssize(batches_); }
  void begin_epoch(int epoch, Random random) override;
  at::Tensor loss(std::int64_t batch, Random random) override;
  JsonObject validate() override { return validation_(); }

 private:
  const W2vvNetwork& network_;
  W2vvPairs train_;
  W2vvObjective objective_;
  std::function<JsonObject()> validation_;
  std::vector<std::int64_t> first_captions_;
  std::vector<std::vector<Pair>> batches_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/train/impl/w2vv_task.ipp>
#endif
