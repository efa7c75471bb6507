#include <vtx/train/progress_bar.hpp>

namespace vtx {

VTX_INLINE void ProgressBar::before_epoch(const TrainState& state, std::int64_t batches) {
  progress_.emplace(std::format("Epoch {}/{}", state.epoch + 1, epochs_), batches - state.batch, "batches");
}

VTX_INLINE void ProgressBar::after_update(const TrainState& /*state*/, double loss) {
  progress_->advance(1, std::format("loss {:.3f}", loss));
}

VTX_INLINE void ProgressBar::after_validation(const TrainState& state) {
  progress_.reset();
  const EpochRecord& last = state.history.back();
  note("Epoch {}/{}: loss {:.3f}, validation {} {:.4g}{}", state.epoch, epochs_, last.loss, metric_,
       member<double>(last.validation, metric_), state.best_epoch + 1 == state.epoch ? " (best)" : "");
}

}  // namespace vtx
