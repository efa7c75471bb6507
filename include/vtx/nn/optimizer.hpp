#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include <vtx/nn/tensor_file.hpp>

namespace vtx {

struct ParameterGroup {
  TensorMap parameters;
  double learning_rate;
  double weight_decay = 0;
};

/// Updates parameters from their gradients. All it remembers is in `state()`, so that a run resumes exactly.
class Optimizer {
 public:
  explicit Optimizer(std::vector<ParameterGroup> groups) : groups_(std::move(groups)) {}
  virtual ~Optimizer() = default;

  /// Update number `step`, from 0, at `rate_factor` times each group's rate. Parameters without a gradient
  /// stay.
  void update(std::int64_t step, double rate_factor);
  void clear_gradients();
  /// Scales the gradients down to a global norm of at most `max_norm`, and returns the norm that they had.
  double clip_gradients(double max_norm);

  const TensorMap& state() const { return state_; }

 protected:
  /// Gives each parameter a zero tensor of its shape, kept under `slot`.
  void add_state(const std::string& slot);
  const at::Tensor& state(const std::string& slot, const std::string& name) const {
    return state_.at(slot + "/" + name);
  }

  virtual void update_parameter(const std::string& name, const at::Tensor& parameter, std::int64_t step,
                                double rate, double weight_decay) = 0;

 private:
  std::vector<at::Tensor> gradients() const;

  std::vector<ParameterGroup> groups_;
  TensorMap state_;
};

struct AdamOptions {
  double beta1 = 0.9, beta2 = 0.999, epsilon = 1e-8;
};

/// Adam with decoupled weight decay (Loshchilov and Hutter 2019); plain Adam where the decay is zero.
class AdamW : public Optimizer {
 public:
  explicit AdamW(std::vector<ParameterGroup> groups, AdamOptions options = {});

 private:
  void update_parameter(const std::string& name, const at::Tensor& parameter, std::int64_t step, double rate,
                        double weight_decay) override;

  AdamOptions options_;
};

/// The Adam of BERT's and CLIP4Clip's code, which has no bias correction: θ ← θ − η·(m/(√u + ε) + decay·θ).
class BertAdam : public Optimizer {
 public:
  explicit BertAdam(std::vector<ParameterGroup> groups,
                    AdamOptions options = {.beta2 = 0.98, .epsilon = 1e-6});

 private:
  void update_parameter(const std::string& name, const at::Tensor& parameter, std::int64_t step, double rate,
                        double weight_decay) override;

  AdamOptions options_;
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
