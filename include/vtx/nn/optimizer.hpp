#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <vtx/nn/tensor_file.hpp>

namespace vtx {

struct ParameterGroup {
  TensorMap parameters;
  double learning_rate;
  double weight_decay = 0;
};

/// What one update of one parameter depends on.
struct UpdateStep {
  std::int64_t number;  ///< from 0
  double rate, weight_decay;
  double gradient_scale;  ///< from clipping; the parameter's own gradient is unscaled
};

/// The same on a GPU, which knows some of it before the host does. The tensors are fp32 scalars there.
struct GpuUpdateStep {
  std::int64_t number;
  double rate, weight_decay;
  at::Tensor gradient_divisor;  ///< from clipping and the loss's scale
  at::Tensor skips;             ///< 1 if nothing may change, else 0
};

/// Updates parameters of one device from their gradients, which may be sparse. All it remembers is in
/// `state()`, so that a run resumes exactly.
class Optimizer {
 public:
  explicit Optimizer(std::vector<ParameterGroup> groups) : groups_(std::move(groups)) {}
  virtual ~Optimizer() = default;

  /// For fp16 on a GPU, whose small gradients would vanish (Micikevicius et al. 2018). From now on `backward`
  /// multiplies the loss by a scale, which halves at an overflow and doubles after 2,000 updates without one.
  void scale_loss();
  /// Adds the gradients of a scalar.
  void backward(const at::Tensor& loss) const;
  /// Update number `step`, from 0, at `rate_factor` times each group's rate. Parameters without a gradient
  /// stay, and so do all if `clip_gradients` found one that is not finite.
  void update(std::int64_t step, double rate_factor);
  void clear_gradients();
  /// Returns the gradients' global norm, an fp64 scalar on their device. The next update scales them down to
  /// at most `max_norm` as it reads them. After an overflow that a lower scale may cure, it returns 0.
  at::Tensor clip_gradients(double max_norm);

  const TensorMap& state() const { return state_; }

 protected:
  /// Gives each parameter a zero tensor of its shape, kept under `slot`.
  void add_state(const std::string& slot);
  const at::Tensor& state(const std::string& slot, const std::string& name) const {
    return state_.at(slot + "/" + name);
  }

  virtual void update_parameter(const std::string& name, const at::Tensor& parameter,
                                const UpdateStep& step) = 0;
  /// A group's parameters that have gradients. This one waits for the GPU and calls `update_parameter`.
  virtual void update_on_gpu(const TensorMap& parameters, const GpuUpdateStep& step);

 private:
  c10::Device device() const;

  std::vector<ParameterGroup> groups_;
  TensorMap state_;
  at::Tensor loss_scale_, good_updates_;  // in `state_`, if the loss is scaled
  // From `clip_gradients`, for the next update.
  double gradient_scale_ = 1;
  at::Tensor gradient_divisor_, skips_;
};

struct AdamOptions {
  double beta1 = 0.9, beta2 = 0.999, epsilon = 1e-8;
};

/// Adam with decoupled weight decay (Loshchilov and Hutter 2019); plain Adam where the decay is zero.
class AdamW : public Optimizer {
 public:
  explicit AdamW(std::vector<ParameterGroup> groups, AdamOptions options = {})
      : AdamW(std::move(groups), options, /*corrects_bias=*/true) {}

 protected:
  AdamW(std::vector<ParameterGroup> groups, AdamOptions options, bool corrects_bias);

 private:
  void update_parameter(const std::string& name, const at::Tensor& parameter,
                        const UpdateStep& step) override;
  void update_on_gpu(const TensorMap& parameters, const GpuUpdateStep& step) override;
  at::Tensor moving_rows(const std::string& name, bool sparse);

  // Which rows of a table have moments. It is derived from `mean`, and derived again once that is restored.
  struct MovingRows {
    at::Tensor mean, rows;
  };

  AdamOptions options_;
  bool corrects_bias_;
  std::map<std::string, MovingRows> moving_;
};

/// The Adam of BERT's and CLIP4Clip's code: AdamW without bias correction, θ ← θ − η·(m/(√u + ε) + decay·θ).
class BertAdam : public AdamW {
 public:
  explicit BertAdam(std::vector<ParameterGroup> groups,
                    AdamOptions options = {.beta2 = 0.98, .epsilon = 1e-6})
      : AdamW(std::move(groups), options, /*corrects_bias=*/false) {}
};

/// The factor on the learning rate at update `step` of `total`.
using Schedule = std::function<double(std::int64_t step, std::int64_t total)>;

/// With x = step/total: x/warmup below `warmup`, then (1 + cos πx)/2, as in CLIP4Clip.
Schedule warmup_cosine(double warmup);

/// factor^(step / `steps`), whatever the total.
Schedule exponential_decay(double factor, double steps);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/nn/impl/optimizer.ipp>
#endif
