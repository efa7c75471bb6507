#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

#include <ATen/ATen.h>
#include <torch/csrc/autograd/variable.h>

#include <vtx/kernels/adam.hpp>
#include <vtx/nn/optimizer.hpp>

namespace vtx {

VTX_INLINE c10::Device Optimizer::device() const {
  for (const ParameterGroup& group : groups_) {
    if (!group.parameters.empty()) return group.parameters.begin()->second.device();
  }
  return at::kCPU;
}

VTX_INLINE void Optimizer::scale_loss() {
  TORCH_CHECK(!device().is_cpu(), "only a loss on a GPU can be scaled");
  loss_scale_ = state_["loss/scale"] = at::full({}, 65536, at::device(device()).dtype(at::kFloat));
  good_updates_ = state_["loss/good_updates"] = at::zeros({}, at::device(device()).dtype(at::kInt));
}

VTX_INLINE void Optimizer::backward(const at::Tensor& loss) const {
  (loss_scale_.defined() ? loss * loss_scale_ : loss).backward();
}

VTX_INLINE void Optimizer::update(std::int64_t step, double rate_factor) {
  const at::NoGradGuard no_gradients;
  const bool on_cpu = device().is_cpu();
  if (!on_cpu && !skips_.defined()) clip_gradients(std::numeric_limits<double>::infinity());
  for (const ParameterGroup& group : groups_) {
    TensorMap moved = group.parameters;
    std::erase_if(moved, [](const auto& item) { return !item.second.grad().defined(); });
    const double rate = group.learning_rate * rate_factor;
    if (!on_cpu && !moved.empty())
      update_on_gpu(moved, {step, rate, group.weight_decay, gradient_divisor_, skips_});
    for (const auto& [name, parameter] : moved) {
      if (on_cpu && !std::isnan(gradient_scale_))
        update_parameter(name, parameter, {step, rate, group.weight_decay, gradient_scale_});
      // Fused updates write behind autograd's back, and packed weights go by this count.
      torch::autograd::impl::bump_version(parameter);
    }
  }
  if (loss_scale_.defined()) at::_amp_update_scale_(loss_scale_, good_updates_, skips_, 2, 0.5, 2000);
  gradient_scale_ = 1;
  skips_.reset();
}

VTX_INLINE void Optimizer::update_on_gpu(const TensorMap& parameters, const GpuUpdateStep& step) {
  if (step.skips.item<bool>()) return;
  const double scale = 1 / step.gradient_divisor.item<double>();
  for (const auto& [name, parameter] : parameters)
    update_parameter(name, parameter, {step.number, step.rate, step.weight_decay, scale});
}

VTX_INLINE void Optimizer::clear_gradients() {
  for (const ParameterGroup& group : groups_) {
    for (const auto& [name, parameter] : group.parameters) parameter.mutable_grad().reset();
  }
}

VTX_INLINE at::Tensor Optimizer::clip_gradients(double max_norm) {
  std::vector<at::Tensor> values;
  for (const ParameterGroup& group : groups_) {
    for (const auto& [name, parameter] : group.parameters) {
      at::Tensor& gradient = parameter.mutable_grad();
      if (!gradient.defined()) continue;
      if (gradient.is_sparse()) gradient = gradient.coalesce();
      values.push_back((gradient.is_sparse() ? gradient.values() : gradient).flatten());
    }
  }
  if (values.empty()) values.push_back(at::zeros({1}, device()));

  if (device().is_cpu()) {
    for (at::Tensor& each : values) each = at::dot(each, each);
    const double norm = std::sqrt(at::stack(values).sum().item<double>());
    gradient_scale_ = norm > max_norm ? max_norm / (norm + 1e-6) : 1;
    if (!std::isfinite(norm)) gradient_scale_ = std::numeric_limits<double>::quiet_NaN();
    return at::scalar_tensor(norm, at::kDouble);
  }
  const at::Tensor scale = loss_scale_.defined() ? loss_scale_ : values.front().new_ones({});
  const at::Tensor norm = at::linalg_vector_norm(at::stack(at::_foreach_norm(values))) / scale;
  const at::Tensor overflows = norm.isfinite().logical_not_();
  gradient_divisor_ = ((norm + 1e-6) / max_norm).clamp_min_(1).mul_(scale);
  skips_ = overflows.to(at::kFloat);
  return norm.masked_fill(overflows & (scale > 1), 0).to(at::kDouble);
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

VTX_INLINE void AdamW::update_on_gpu(const TensorMap& parameters, const GpuUpdateStep& step) {
  std::vector<at::Tensor> weights, gradients, means, squares;
  for (const auto& [name, parameter] : parameters) {
    weights.push_back(parameter);
    gradients.push_back(parameter.grad().to_dense());
    means.push_back(state("mean", name));
    squares.push_back(state("square", name));
  }
  // The operator always corrects the bias, by 1 − βᵗ, which after a billion updates is 1.
  const at::Tensor count = at::full_like(step.skips, corrects_bias_ ? step.number + 1 : 1'000'000'000);
  at::_fused_adamw_(weights, gradients, means, squares, {}, std::vector(weights.size(), count), step.rate,
                    options_.beta1, options_.beta2, step.weight_decay, options_.epsilon, /*amsgrad=*/false,
                    /*maximize=*/false, step.gradient_divisor, step.skips);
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
