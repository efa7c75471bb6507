#include <array>

#include <vtx/experiment/training.hpp>
#include <vtx/io/hash.hpp>
#include <vtx/train/progress_bar.hpp>

namespace vtx {

VTX_INLINE Path checkpoint_path(const RowContext& context, std::string_view identity) {
  return context.checkpoint_folder / std::format("{}.safetensors", identity);
}

VTX_INLINE JsonObject fit_row(const RowContext& context, Module& model, Task& task, Optimizer& optimizer,
                              const std::string& metric, TrainOptions options) {
  options.seed = context.seed;
  options.identity = fingerprint(options.identity + context.identity + context.folder.filename().string());
  options.checkpoint = checkpoint_path(context, options.identity);
  ProgressBar bar(options.epochs, metric);
  const Stopwatch watch;
  const TrainState state = fit(model, task, optimizer, options, std::array<Callback*, 1>{&bar});
  return {{"chosen_epoch", state.best_epoch + 1},
          {"updates", state.step},
          {"training_s", watch.seconds()},
          {"history", to_json(state.history)}};
}

}  // namespace vtx
