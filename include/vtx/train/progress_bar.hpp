#pragma once

#include <optional>
#include <string>
#include <utility>

#include <vtx/core/progress.hpp>
#include <vtx/train/trainer.hpp>

namespace vtx {

/// Shows each epoch's progress, and then its loss and one validation metric.
class ProgressBar : public Callback {
 public:
  ProgressBar(int epochs, std::string metric) : epochs_(epochs), metric_(std::move(metric)) {}

  void before_epoch(const TrainState& state, std::int64_t batches) override;
  void after_update(const TrainState& state, double loss) override;
  void after_validation(const TrainState& state) override;

 private:
  int epochs_;
  std::string metric_;
  std::optional<Progress> progress_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/train/impl/progress_bar.ipp>
#endif
