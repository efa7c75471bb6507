#include <cmath>
#include <numbers>
#include <utility>

#include <ATen/ATen.h>
#include <torch/csrc/autograd/variable.h>

#include <vtx/nn/optimizer.hpp>

namespace vtx {

VTX_INLINE void Optimizer::update(std::int64_t step, double rate_factor) {
  const at::NoGradGuard no_gradients;
  for (const ParameterGroup& group : groups_) {
    for (const auto& [name, parameter] : group.parameters) {
      if (!parameter.grad().defined()) continue;
      update_parameter(name, parameter, step, group.learning_rate * rate_factor, group.weight_decay);
      // Fused updates write behind autograd's back, and packed weights go by this count.
      torch::autograd::impl::bump_version(parameter);
    }
  }
}

VTX_INLINE void Optimizer::clear_gradients() {
  for (const ParameterGroup& group : groups_) {
    for (const auto& [name, parameter] : group.parameters) parameter.mutable_grad().reset();
  }
}

VTX_INLINE std::vector<at::Tensor> Optimizer::gradients() const {
  std::vector<at::Tensor> all;
  for (const ParameterGroup& group : groups_) {
    for (const auto& [name, parameter] : group.parameters) {
      if (parameter.grad().defined()) all.push_back(parameter.grad());
    }
  }
  return all;
}

VTX_INLINE double Optimizer::clip_gradients(double max_norm) {
  const auto all = gradients();
  if (all.empty()) return 0;
  std::vector<at::Tensor> squares;
  squares.reserve(all.size());
  for (const at::Tensor& gradient : all) squares.push_back(at::dot(gradient.flatten(), gradient.flatten()));
  const double norm = std::sqrt(at::stack(squares).sum().item<double>());
  if (norm > max_norm) at::_foreach_mul_(all, max_norm / (norm + 1e-6));
  return norm;
}

VTX_INLINE void Optimizer::add_state(const std::string& slot) {
  for (const ParameterGroup& group : groups_) {
    for (const auto& [name, parameter] : group.parameters) {
      state_[std::format("{}/{}", slot, name)] = at::zeros_like(parameter.detach());
    }
  }
}

VTX_INLINE AdamW::AdamW(std::vector<ParameterGroup> groups, AdamOptions options)
    : Optimizer(std::move(groups)), options_(options) {
  add_state("mean");
  add_state("square");
}

VTX_INLINE void AdamW::update_parameter(const std::string& name, const at::Tensor& parameter,
                                        std::int64_t step, double rate, double weight_decay) {
  const at::Tensor count = at::full({}, step + 1, parameter.options().dtype(at::kFloat));
  at::_fused_adamw_({parameter}, {parameter.grad()}, {state("mean", name)}, {state("square", name)}, {},
                    {count}, rate, options_.beta1, options_.beta2, weight_decay, options_.epsilon,
                    /*amsgrad=*/false,
                    /*maximize=*/false);
}

VTX_INLINE BertAdam::BertAdam(std::vector<ParameterGroup> groups, AdamOptions options)
    : Optimizer(std::move(groups)), options_(options) {
  add_state("mean");
  add_state("square");
}

VTX_INLINE void BertAdam::update_parameter(const std::string& name, const at::Tensor& parameter,
                                           std::int64_t /*step*/, double rate, double weight_decay) {
  const at::Tensor &gradient = parameter.grad(), &mean = state("mean", name), &square = state("square", name);
  mean.lerp_(gradient, 1 - options_.beta1);
  square.mul_(options_.beta2).addcmul_(gradient, gradient, 1 - options_.beta2);
  parameter.sub_((mean / (square.sqrt() + options_.epsilon)).add_(parameter, weight_decay), rate);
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
