#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include <vtx/core/json.hpp>
#include <vtx/core/random.hpp>
#include <vtx/nn/module.hpp>
#include <vtx/nn/optimizer.hpp>
#include <vtx/train/state.hpp>

namespace vtx {

/// What the one training loop needs to know of a problem. A task draws only from the streams that it is
/// handed, which are keyed by seed, epoch and step, so a resumed run takes the same course.
class Task {
 public:
  virtual ~Task() = default;
  virtual std::int64_t batches_in(int epoch) const = 0;
  virtual void begin_epoch(int epoch, Random random) = 0;
  /// The loss of one of the epoch's batches: a differentiable scalar on the device of the parameters.
  virtual at::Tensor loss(std::int64_t batch, Random random) = 0;
  /// Runs after each update, for constraints on the weights.
  virtual void constrain() {}
  /// Metrics on validation data. Gradients are off.
  virtual JsonObject validate() = 0;
};

/// Override the hooks that you need.
class Callback {
 public:
  virtual ~Callback() = default;
  /// Once, with the state that was resumed if there is one.
  virtual void before_training(const TrainState& /*state*/) {}
  virtual void before_epoch(const TrainState& /*state*/, std::int64_t /*batches*/) {}
  virtual void after_update(const TrainState& /*state*/, double /*loss*/) {}
  virtual void after_validation(const TrainState& /*state*/) {}
};

/// Whether the last epoch of `history` beats epoch `best`, an earlier one.
using Selection = std::function<bool(std::span<const EpochRecord> history, int best)>;

/// By one validation metric: the lowest if it is a loss, a rank or an error rate, otherwise the highest.
/// A tie goes to the later epoch: a tiny validation set ties from the first, which has learned nothing yet.
Selection select_by(std::string metric);

/// Comprehensive selection (Chen et al. 2020): by the mean of several scores, each divided by its highest
/// value so far. Both epochs are judged under today's maxima. A metric that is absent, null or always zero is
/// left out.
Selection select_comprehensively(std::vector<std::string> metrics);

/// A further factor on the learning rates, given the epochs so far.
using Adaptation = std::function<double(std::span<const EpochRecord> history)>;

/// Halves the rate when `failures` epochs in a row have not raised the validation `metric` to a new high, and
/// that rate has served `least_epochs`. Every epoch also multiplies it by `decay`.
Adaptation halve_on_plateau(std::string metric, int failures, int least_epochs, double decay = 1);

/// The first epochs of runs that only differ after them. The first run to get there leaves a checkpoint, from
/// which the others start.
struct SharedPhase {
  int epochs = 0;
  Path checkpoint = {};
  std::string identity = {};  ///< all that those epochs depend on
};

struct TrainOptions {
  int epochs;
  std::uint64_t seed = 0;
  double max_gradient_norm = 1;
  Schedule schedule;
  Selection selection;
  Path checkpoint = {};  ///< written after each epoch and every few minutes; none if empty
  /// All that the run depends on. A checkpoint with the same identity is resumed.
  std::string identity = {};
  double checkpoint_interval_s = 300;
  /// An epoch, other than the last, that ends this soon after a checkpoint writes none.
  double checkpoint_gap_s = 0;
  int patience = 0;  ///< if positive, training stops after this many epochs without a better one
  SharedPhase shared = {};
  std::int64_t checkpoint_every = 0;  ///< if positive, a checkpoint is also written after so many updates
  /// Saves the model if training diverges after its first epoch. The best epoch's weights are back by then.
  std::function<void()> rescue = {};
  Adaptation adapt = {};  ///< beside the schedule
};

/// The loss or the gradient is not finite.
class Diverged : public Error {
 public:
  using Error::Error;
};

/// Trains the parameters of `model` that have gradients and leaves them as they were after the best epoch.
/// A non-finite loss or gradient throws Diverged, and no such gradient reaches a weight. If there is a
/// checkpoint to write, SIGINT and SIGTERM take effect only after the update in progress has been saved.
TrainState fit(Module& model, Task& task, Optimizer& optimizer, const TrainOptions& options,
               std::span<Callback* const> callbacks = {});

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/train/impl/trainer.ipp>
#endif
