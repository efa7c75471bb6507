#pragma once

#include <memory>
#include <mutex>

#include <ATen/core/Tensor.h>

#include <vtx/core/config.hpp>

namespace vtx::kernels {

/// A layer's weights as the products of training read them, packed again after each update. Thread-safe.
/// Defined with its only user, differentiable_linear.
class TrainingWeights {
 public:
  struct Packed;
  std::shared_ptr<Packed> get(const at::Tensor& weight, at::ScalarType dtype);

 private:
  std::mutex mutex_;
  std::shared_ptr<Packed> packed_;
};

}  // namespace vtx::kernels
