#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include <vtx/core/random.hpp>
#include <vtx/kernels/product.hpp>
#include <vtx/nn/module.hpp>
#include <vtx/nn/weights.hpp>

namespace vtx {

class Linear : public Module {
 public:
  /// weight is [out, in]; bias is [out] or undefined.
  Linear(const at::Tensor& weight, const at::Tensor& bias);
  /// From `name.weight` and `name.bias`.
  Linear(Weights& weights, const std::string& name, std::int64_t in, std::int64_t out, bool biased = true);

  /// x [rows, in] sets the precision of the product.
  at::Tensor forward(const at::Tensor& x, const kernels::LinearOptions& options = {}) const {
    return kernels::linear(x, weight_, bias_, packed_, options);
  }
  const at::Tensor& weight() const { return weight_; }
  const at::Tensor& bias() const { return bias_; }

 private:
  at::Tensor weight_, bias_;
  mutable kernels::PackedWeights packed_;
};

class LayerNorm : public Module {
 public:
  LayerNorm(Weights& weights, const std::string& name, std::int64_t width, double epsilon);

  /// From fp32 [rows, width] to `dtype`.
  at::Tensor forward(const at::Tensor& x, at::ScalarType dtype = at::kFloat) const;

 private:
  at::Tensor gain_, bias_;
  double epsilon_;
};

/// fp32 [samples, width]: 0 with probability `rate`, otherwise 1/(1 − rate). Row i depends on keys[i] alone,
/// so a sample's mask is the same in whatever batch or chunk it comes.
at::Tensor dropout_mask(std::span<const Random> keys, std::int64_t width, double rate);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/nn/impl/layers.ipp>
#endif
