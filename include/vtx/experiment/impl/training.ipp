#include <algorithm>
#include <utility>
#include <vector>

#include <vtx/cluster/ranks.hpp>
#include <vtx/experiment/training.hpp>
#include <vtx/io/hash.hpp>
#include <vtx/train/progress_bar.hpp>
#include <vtx/train/training_log.hpp>

namespace vtx {
namespace detail {

/// Rows with equal settings have one identity, and differ in their folders.
VTX_INLINE std::string own_checkpoint_prefix(const RowContext& context) {
  const Path place = context.folder.lexically_relative(context.checkpoint_folder);
  return std::format("{:.16}-", fingerprint(context.identity + place.string()));
}

/// The loss as means over at most 200 runs of updates, each placed by the epochs done at its end.
VTX_INLINE JsonObject loss_curve(const TrainState& state) {
  const std::int64_t width = (state.step + 199) / 200;
  JsonArray epochs, losses;
  std::int64_t first = 0, count = 0;
  double sum = 0;
  for (int done = 0; const EpochRecord& epoch : state.history) {
    for (std::int64_t step = first + 1; step <= epoch.step; ++step) {
      sum += state.updates[step - 1].loss;
      if (++count < width && step < state.step) continue;
      epochs.emplace_back(done + static_cast<double>(step - first) / static_cast<double>(epoch.step - first));
      losses.emplace_back(std::exchange(sum, 0) / static_cast<double>(std::exchange(count, 0)));
    }
    first = epoch.step;
    ++done;
  }
  return {{"epoch", std::move(epochs)}, {"loss", std::move(losses)}};
}

}  // namespace detail

VTX_INLINE Path checkpoint_path(const RowContext& context, std::string_view identity) {
  return context.checkpoint_folder / std::format("{}.safetensors", identity);
}

VTX_INLINE void discard_checkpoints(const RowContext& context) {
  if (!is_first_rank() || !std::filesystem::exists(context.checkpoint_folder)) return;
  const std::string prefix = detail::own_checkpoint_prefix(context);
  for (const auto& entry : std::filesystem::directory_iterator(context.checkpoint_folder)) {
    if (entry.path().filename().string().starts_with(prefix)) std::filesystem::remove(entry);
  }
}

VTX_INLINE void record_validation(JsonObject& details, std::string_view metric, JsonObject figures) {
  details["validation_metric"] = metric;
  details["validation"] = std::move(figures);
}

VTX_INLINE JsonObject fit_row(const RowContext& context, Module& model, Task& task, Optimizer& optimizer,
                              const std::string& metric, TrainOptions options, const std::string& stage) {
  options.seed = context.seed;
  options.identity = detail::own_checkpoint_prefix(context) + fingerprint(options.identity + stage);
  options.checkpoint = checkpoint_path(context, options.identity);
  options.checkpoint_every = context.checkpoint_every;
  if (context.runtime.precision == Precision::fp16) optimizer.scale_loss();
  ProgressBar bar(options.epochs, metric);
  TrainingLog log(context.folder / "logs" / stage);
  std::vector<Callback*> callbacks;
  if (is_first_rank()) callbacks = {&bar, &log};
  const Stopwatch watch;
  const TrainState state = fit(model, task, optimizer, options, callbacks);
  JsonObject details{{"chosen_epoch", state.best_epoch + 1},
                     {"updates", state.step},
                     {"training_s", watch.seconds()},
                     {"history", to_json(state.history)},
                     {"loss_curve", detail::loss_curve(state)}};
  const at::NoGradGuard no_gradients;
  record_validation(details, metric,
                    state.history.empty() ? task.validate() : state.history[state.best_epoch].validation);
  return details;
}

}  // namespace vtx
