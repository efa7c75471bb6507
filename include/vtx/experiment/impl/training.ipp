#include <array>

#include <vtx/experiment/training.hpp>
#include <vtx/io/hash.hpp>
#include <vtx/train/progress_bar.hpp>

namespace vtx {

VTX_INLINE Path checkpoint_path(const RowContext& context, std::string_view identity) {
  return context.checkpoint_folder / std::format("{}.safetensors", identity);
}

VTX_INLINE void record_validation(JsonObject& details, std::string_view metric, JsonObject figures) {
  details["validation_metric"] = metric;
  details["validation"] = std::move(figures);
}

VTX_INLINE JsonObject fit_row(const RowContext& context, Module& model, Task& task, Optimizer& optimizer,
                              const std::string& metric, TrainOptions options, const std::string& stage) {
  options.seed = context.seed;
  options.identity =
      fingerprint(options.identity + context.identity + context.folder.filename().string() + stage);
  options.checkpoint_every = context.checkpoint_every;
  options.checkpoint = checkpoint_path(context, options.identity);
  ProgressBar bar(options.epochs, metric);
  const Stopwatch watch;
  const TrainState state = fit(model, task, optimizer, options, std::array<Callback*, 1>{&bar});
  JsonObject details{{"chosen_epoch", state.best_epoch + 1},
                     {"updates", state.step},
                     {"training_s", watch.seconds()},
                     {"history", to_json(state.history)}};
  const at::NoGradGuard no_gradients;
  record_validation(details, metric,
                    state.history.empty() ? task.validate() : state.history[state.best_epoch].validation);
  return details;
}

}  // namespace vtx
