#pragma once

#include <cstdint>
#include <memory>

#include <vtx/nn/layers.hpp>

namespace vtx {

/// A learned linear map from a tower's features into a shared space. Features are standardised first: those
/// of pretrained towers lie in a narrow cone, in which every pair looks alike.
class Projection : public Module {
 public:
  Projection(std::int64_t in, std::int64_t out, Random random);

  /// Takes each feature's mean and spread from training examples [rows, in].
  void standardise_on(const at::Tensor& examples);
  /// Makes the first k outputs x·map + bias, for a map [in, k] on features x as they come, and shrinks the
  /// others to 1% of their size. Call it after `standardise_on`.
  void start_from(const at::Tensor& map, const at::Tensor& bias);

  /// From [rows, in] to fp32 [rows, out]. A `mask` that is defined scales the standardised features.
  at::Tensor forward(const at::Tensor& x, const at::Tensor& mask, at::ScalarType dtype) const;

 private:
  at::Tensor mean_, scale_;
  std::shared_ptr<Linear> linear_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/nn/impl/projection.ipp>
#endif
