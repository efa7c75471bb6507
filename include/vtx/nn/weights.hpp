#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <ATen/core/Tensor.h>

#include <vtx/core/random.hpp>
#include <vtx/nn/tensor_file.hpp>

namespace vtx {

/// Where modules get their parameters when they are built, so that none is ever left uninitialised.
class Weights {
 public:
  virtual ~Weights() = default;
  virtual bool has(const std::string& name) const = 0;
  /// Empty unless a tensor of that name exists already.
  virtual std::vector<std::int64_t> stored_shape(const std::string& /*name*/) const { return {}; }
  /// fp32, and possibly read-only.
  virtual at::Tensor take(const std::string& name, at::IntArrayRef shape) = 0;
  /// Throws an Error if anything that was taken had a fault.
  virtual void finish() const {}
};

/// Pretrained weights. A model-type prefix such as `bert.` is dropped from names, and `.gamma` and `.beta`
/// read as `.weight` and `.bias`.
class Checkpoint : public Weights {
 public:
  /// `source` names the checkpoint in errors.
  Checkpoint(const std::vector<Path>& files, std::string source);

  bool has(const std::string& name) const override { return tensors_.contains(name); }
  std::vector<std::int64_t> stored_shape(const std::string& name) const override;
  /// A missing or misshapen tensor is noted for `finish` and stands in as zeros until then.
  at::Tensor take(const std::string& name, at::IntArrayRef shape) override;
  void finish() const override;

 private:
  std::string source_;
  TensorMap tensors_;
  std::vector<std::string> faults_;
};

/// Fresh weights, as BERT and ViT start: N(0, 0.02²), with zero biases and unit gains. Convolutions have a
/// variance of 1 over their inputs' number, and their norms start with no effect.
class RandomWeights : public Weights {
 public:
  explicit RandomWeights(Random random) : random_(random) {}
  bool has(const std::string& /*name*/) const override { return true; }
  at::Tensor take(const std::string& name, at::IntArrayRef shape) override;

 private:
  Random random_;
};

/// Standard normal values, the same for the same key.
at::Tensor random_normal(at::IntArrayRef shape, Random random);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/nn/impl/weights.ipp>
#endif
