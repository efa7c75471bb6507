#pragma once

#include <cstddef>
#include <fstream>
#include <utility>

#include <vtx/io/files.hpp>
#include <vtx/train/trainer.hpp>

namespace vtx {

/// Writes each update and each validation to `log.jsonl` and a TensorBoard event file in a folder. A resumed
/// run writes both anew from its checkpoint, so no step is missing or there twice.
class TrainingLog : public Callback {
 public:
  explicit TrainingLog(Path folder) : folder_(std::move(folder)) {}

  void before_training(const TrainState& state) override;
  void after_update(const TrainState& state, double /*loss*/) override { catch_up(state); }
  void after_validation(const TrainState& state) override { catch_up(state); }

 private:
  void catch_up(const TrainState& state);
  void write(double time_s, const std::string& kind, const JsonObject& figures);

  Path folder_;
  std::ofstream lines_, events_;
  std::int64_t steps_ = 0;  ///< written so far
  std::size_t epochs_ = 0;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/train/impl/training_log.ipp>
#endif
