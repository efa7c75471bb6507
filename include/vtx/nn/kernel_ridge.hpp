#pragma once

#include <cstdint>

#include <vtx/nn/module.hpp>

namespace vtx {

/// Kernel ridge regression, as the weights that it gives its examples: the prediction of any target is
/// weights · (the examples' targets). With cosines taken about the examples' mean,
///
///     k(x, y) = 1 + exp(cos(x, y) − 1),    weights(x) = k(x, examples)·(K + ridge·I)⁻¹
///
/// Unlike those of nearest neighbours, the weights are signed, so what many examples share counts once.
class KernelRidge : public Module {
 public:
  /// Memory grows with the square of the examples and the time to fit with the cube.
  static constexpr std::int64_t max_examples = 16'384;

  KernelRidge(std::int64_t examples, std::int64_t width);

  /// `examples` is fp32 [examples, width].
  void fit(const at::Tensor& examples, double ridge);
  /// From [rows, width] to [rows, examples]. A row's result does not depend on the other rows.
  at::Tensor weights(const at::Tensor& rows) const;
  /// [examples, examples]: each one's weights in a fit that left it out, which are as noisy as a new row's.
  at::Tensor held_out_weights() const;

 private:
  at::Tensor directions_of(const at::Tensor& rows) const;
  at::Tensor kernel(const at::Tensor& directions) const;

  at::Tensor mean_, directions_, inverse_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/nn/impl/kernel_ridge.ipp>
#endif
