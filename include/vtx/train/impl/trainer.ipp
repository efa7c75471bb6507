#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include <ATen/ops/stack.h>

#include <vtx/cluster/collectives.hpp>
#include <vtx/cluster/gradients.hpp>
#include <vtx/core/progress.hpp>
#include <vtx/kernels/device.hpp>
#include <vtx/metrics/metric_style.hpp>
#include <vtx/train/checkpoint.hpp>
#include <vtx/train/deferred_signals.hpp>
#include <vtx/train/trainer.hpp>

namespace vtx {

VTX_INLINE Selection select_by(std::string metric) {
  const bool lowest = lower_is_better(metric);
  return [metric = std::move(metric), lowest](std::span<const EpochRecord> history, int best) {
    const auto last = member<double>(history.back().validation, metric);
    const auto so_far = member<double>(history[best].validation, metric);
    return lowest ? last <= so_far : last >= so_far;
  };
}

VTX_INLINE Selection select_comprehensively(std::vector<std::string> metrics) {
  return [metrics = std::move(metrics)](std::span<const EpochRecord> history, int best) {
    double lead = 0;
    for (const std::string& metric : metrics) {
      const auto value = [&](const EpochRecord& epoch) { return member_or(epoch.validation, metric, 0.0); };
      const double highest = value(*std::ranges::max_element(history, {}, value));
      if (highest > 0) lead += (value(history.back()) - value(history[best])) / highest;
    }
    return lead > 0;
  };
}

VTX_INLINE Adaptation halve_on_plateau(std::string metric, int failures, int least_epochs, double decay) {
  return [=, metric = std::move(metric)](std::span<const EpochRecord> history) {
    double factor = 1, highest = std::numeric_limits<double>::lowest();
    for (int failed = 0, served = 0; const EpochRecord& epoch : history) {
      const auto value = member<double>(epoch.validation, metric);
      failed = value > highest ? 0 : failed + 1;
      highest = std::max(highest, value);
      factor *= decay;
      if (++served < least_epochs || failed < failures) continue;
      factor /= 2;
      failed = served = 0;
    }
    return factor;
  };
}

VTX_INLINE TrainState fit(Module& model, Task& task, Optimizer& optimizer, const TrainOptions& options,
                          std::span<Callback* const> callbacks) {
  TrainTensors tensors{.weights = trainable_state_of(model), .optimizer = optimizer.state()};
  const SharedPhase& shared = options.shared;
  auto resumed = resume_checkpoint(options.checkpoint, options.identity, tensors);
  if (!resumed) resumed = resume_checkpoint(shared.checkpoint, shared.identity, tensors);
  TrainState state = resumed.value_or(TrainState());
  // A start that was fitted to the data rounds differently on other processors.
  for (const auto& [name, weight] : tensors.weights) copy_from_first_rank(weight);
  const auto is_done = [&] {
    return state.epoch >= options.epochs ||
           (options.patience > 0 && state.epoch - state.best_epoch > options.patience);
  };
  Stopwatch since_saved;
  const auto save = [&] {
    if (!options.checkpoint.empty()) save_checkpoint(options.checkpoint, options.identity, state, tensors);
    since_saved = {};
  };
  std::optional<DeferredSignals> signals;
  if (!options.checkpoint.empty()) signals.emplace();
  const auto stop_if_asked = [&] {
    if (!signals || !on_any_rank(signals->pending())) return;
    save();
    note("Stopping; the checkpoint holds update {}", state.step);
    wait_for_ranks();  // the launcher ends all when one goes
    signals.reset();
    throw Error("training was interrupted");  // if the program's own handler returned
  };
  const auto return_to_best = [&] {
    model.eval();
    if (state.best_epoch >= 0) restore(tensors.weights, tensors.best_weights, "the best epoch");
  };
  std::int64_t total_steps = 0;
  for (int epoch = 0; epoch < options.epochs; ++epoch) total_steps += task.batches_in(epoch);
  double adaptation = 1;
  const auto rate_factor = [&](std::int64_t step) {
    return adaptation * options.schedule(step, total_steps);
  };
  const auto record_update = [&](const Download& figures) {
    const auto loss = figures.get()[0].item<double>(), gradient_norm = figures.get()[1].item<double>();
    if (!std::isfinite(loss) || !std::isfinite(gradient_norm)) {
      if (options.rescue && state.best_epoch >= 0) {
        return_to_best();
        options.rescue();
      }
      throw Diverged(
          "training diverged at update {} of epoch {}: loss {}, gradient norm {}; try a lower learning rate",
          state.batch + 1, state.epoch + 1, loss, gradient_norm);
    }
    const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
    state.updates.push_back({loss, gradient_norm, rate_factor(state.step), now.count()});
    ++state.batch;
    ++state.step;
    state.loss_sum += loss;
    if (since_saved.seconds() >= options.checkpoint_interval_s ||
        (options.checkpoint_every > 0 && state.step % options.checkpoint_every == 0))
      save();
    for (Callback* callback : callbacks) callback->after_update(state, loss);
    stop_if_asked();
  };
  const Random random{options.seed};
  for (Callback* callback : callbacks) callback->before_training(state);

  while (!is_done()) {
    const std::int64_t batches = task.batches_in(state.epoch);
    if (options.adapt) adaptation = options.adapt(state.history);
    model.train();
    task.begin_epoch(state.epoch, random.fork("epoch").fork(state.epoch));
    for (Callback* callback : callbacks) callback->before_epoch(state, batches);

    // A GPU's update is recorded only once the next batch's work is queued, so that it never waits for the
    // host. The weights are then still that update's, as a checkpoint and the callbacks need them.
    std::optional<Download> unrecorded;
    for (std::int64_t batch = state.batch, step = state.step; batch < batches; ++batch, ++step) {
      const at::Tensor loss = task.loss(batch, random.fork("step").fork(step));
      optimizer.backward(loss);
      const at::Tensor mean_loss = loss.detach().to(at::kFloat) / rank_count();
      add_up_ranks(mean_loss);
      average_gradients(tensors.weights);
      const at::Tensor norm = optimizer.clip_gradients(options.max_gradient_norm);
      if (unrecorded) record_update(*unrecorded);
      unrecorded.emplace(at::stack({mean_loss.to(at::kDouble), norm}));
      optimizer.update(step, rate_factor(step));
      optimizer.clear_gradients();
      task.constrain();
      if (loss.is_cpu() || batch + 1 == batches) record_update(*std::exchange(unrecorded, std::nullopt));
    }

    const at::NoGradGuard no_gradients;
    model.eval();
    state.history.push_back({state.loss_sum / static_cast<double>(batches), task.validate(), state.step});
    if (state.best_epoch < 0 || on_all_ranks(options.selection(state.history, state.best_epoch))) {
      state.best_epoch = state.epoch;
      for (const auto& [name, weight] : tensors.weights) tensors.best_weights[name] = weight.clone();
    }
    ++state.epoch;
    state.batch = 0;
    state.loss_sum = 0;
    if (state.epoch == shared.epochs || (state.epoch < shared.epochs && is_done()))
      save_checkpoint(shared.checkpoint, shared.identity, state, tensors);
    if (is_done() || since_saved.seconds() >= options.checkpoint_gap_s) save();
    for (Callback* callback : callbacks) callback->after_validation(state);
    stop_if_asked();
  }

  return_to_best();
  return state;
}

}  // namespace vtx
