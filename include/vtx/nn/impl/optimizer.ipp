#include <cmath>
#include <numbers>
#include <utility>

#include <ATen/ATen.h>
#include <torch/csrc/autograd/variable.h>

#include <vtx/kernels/adam.hpp>
#include <vtx/nn/optimizer.hpp>

namespace vtx {

VTX_INLINE void Optimizer::update(std::int64_t step, double rate_factor) {
  const at::NoGradGuard no_gradients;
  for (const ParameterGroup& group : groups_) {
    for (const auto& [name, parameter] : group.parameters) {
      if (!parameter.grad().defined()) continue;
      update_parameter(name, parameter,
                       {step, group.learning_rate * rate_factor, group.weight_decay, gradient_scale_});
      // Fused updates write behind autograd's back, and packed weights go by this count.
      torch::autograd::impl::bump_version(parameter);
    }
  }
  gradient_scale_ = 1;
}

VTX_INLINE void Optimizer::clear_gradients() {
  for (const ParameterGroup& group : groups_) {
    for (const auto& [name, parameter] : group.parameters) parameter.mutable_grad().reset();
  }
}

VTX_INLINE double Optimizer::clip_gradients(double max_norm) {
  std::vector<at::Tensor> squares;
  for (const ParameterGroup& group : groups_) {
    for (const auto& [name, parameter] : group.parameters) {
      at::Tensor& gradient = parameter.mutable_grad();
      if (!gradient.defined()) continue;
      if (gradient.is_sparse()) gradient = gradient.coalesce();
      const at::Tensor values = (gradient.is_sparse() ? gradient.values() : gradient).flatten();
      squares.push_back(at::dot(values, values));
    }
  }
  const double norm = squares.empty() ? 0 : std::sqrt(at::stack(squares).sum().item<double>());
  gradient_scale_ = norm > max_norm ? max_norm / (norm + 1e-6) : 1;
  return norm;
}

VTX_INLINE void Optimizer::add_state(const std::string& slot) {
  for (const ParameterGroup& group : groups_) {
    for (const auto& [name, parameter] : group.parameters) {
      state_[std::format("{}/{}", slot, name)] = at::zeros_like(parameter.detach());
    }
  }
}

VTX_INLINE AdamW::AdamW(std::vector<ParameterGroup> groups, AdamOptions options, bool corrects_bias)
    : Optimizer(std::move(groups)), options_(options), corrects_bias_(corrects_bias) {
  add_state("mean");
  add_state("square");
}

VTX_INLINE at::Tensor AdamW::moving_rows(const std::string& name, bool sparse) {
  if (!sparse) {
    moving_.erase(name);
    return {};
  }
  MovingRows& known = moving_[name];
  const at::Tensor& mean = state("mean", name);
  if (!known.mean.defined() || known.mean.const_data_ptr() != mean.const_data_ptr()) {
    const auto nonzero = [](const at::Tensor& moment) { return moment.reshape({moment.size(0), -1}).any(1); };
    known = {mean.detach(), nonzero(mean) | nonzero(state("square", name))};
  }
  return known.rows;
}

VTX_INLINE void AdamW::update_parameter(const std::string& name, const at::Tensor& parameter,
                                        const UpdateStep& step) {
  const auto unbiased = [&](double beta) { return corrects_bias_ ? 1 - std::pow(beta, step.number + 1) : 1; };
  kernels::adam_update(parameter, parameter.grad(), state("mean", name), state("square", name),
                       {.gradient_scale = step.gradient_scale,
                        .beta1 = options_.beta1,
                        .beta2 = options_.beta2,
                        .keep = 1 - step.rate * step.weight_decay,
                        .rate = step.rate / unbiased(options_.beta1),
                        .root_scale = 1 / std::sqrt(unbiased(options_.beta2)),
                        .epsilon = options_.epsilon},
                       moving_rows(name, parameter.grad().is_sparse()));
}

VTX_INLINE Schedule exponential_decay(double factor, double steps) {
  return [=](std::int64_t step, std::int64_t /*total*/) {
    return std::pow(factor, static_cast<double>(step) / steps);
  };
}

VTX_INLINE Schedule warmup_cosine(double warmup) {
  return [warmup](std::int64_t step, std::int64_t total) {
    const double x = static_cast<double>(step) / static_cast<double>(total);
    return x < warmup ? x / warmup : (1 + std::cos(std::numbers::pi * x)) / 2;
  };
}

}  // namespace vtx
