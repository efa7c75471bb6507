#include <chrono>
#include <format>
#include <vector>

#include <vtx/io/tensorboard.hpp>
#include <vtx/train/training_log.hpp>

namespace vtx {

VTX_INLINE void TrainingLog::before_training(const TrainState& state) {
  constexpr std::string_view event_file = "events.out.tfevents.";
  std::filesystem::create_directories(folder_);
  for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
    if (entry.path().filename().string().starts_with(event_file)) std::filesystem::remove(entry);
  }
  // A running TensorBoard only notices a new start in a file with a later name.
  const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
  events_.open(folder_ / std::format("{}{:.3f}.vtx", event_file, now.count()), std::ios::binary);
  events_ << tensorboard_start(state.updates.empty() ? now.count() : state.updates.front().time_s);
  lines_.open(folder_ / "log.jsonl");
  catch_up(state);
}

VTX_INLINE void TrainingLog::catch_up(const TrainState& state) {
  while (true) {
    if (epochs_ < state.history.size() && state.history[epochs_].step == steps_) {
      const EpochRecord& epoch = state.history[epochs_];
      const double time_s = steps_ > 0 ? state.updates[steps_ - 1].time_s : 0;
      write(time_s, "epoch", {{"loss", epoch.loss}});
      write(time_s, "validation", epoch.validation);
      ++epochs_;
    } else if (steps_ < state.step) {
      const auto& [loss, gradient_norm, schedule, time_s] = state.updates[steps_++];
      write(time_s, "update", {{"loss", loss}, {"gradient_norm", gradient_norm}, {"schedule", schedule}});
    } else {
      break;
    }
  }
  if (!lines_.flush() || !events_.flush()) throw Error("cannot write the logs in {}", folder_.string());
}

VTX_INLINE void TrainingLog::write(double time_s, const std::string& kind, const JsonObject& figures) {
  lines_ << std::format(R"({{"kind": "{}", "step": {}, "epoch": {}, "time_s": {:.3f})", kind, steps_,
                        epochs_ + 1, time_s);
  std::vector<TaggedScalar> scalars;
  for (const auto& entry : figures) {
    if (!entry.value().is_number()) continue;
    lines_ << ", " << boost::json::serialize(entry.key()) << ": " << format_json(entry.value());
    scalars.push_back({kind + "/" + std::string(entry.key()), entry.value().to_number<double>()});
  }
  lines_ << "}\n";
  events_ << tensorboard_event(time_s, steps_, scalars);
}

}  // namespace vtx
