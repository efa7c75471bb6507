#pragma once

#include <cstdint>
#include <string>

#include <vtx/kernels/convolution.hpp>
#include <vtx/nn/module.hpp>
#include <vtx/nn/weights.hpp>

namespace vtx {

struct ConvolutionShape {
  std::int64_t in, out, side, stride = 1, groups = 1;
  bool relu = true;
};

/// A convolution with the batch norm after it folded in. The norm's statistics so stay fixed in training,
/// as they must for a frame's features not to depend on its batch.
class NormedConvolution : public Module {
 public:
  /// From `name.weight` and `norm.{weight, bias, running_mean, running_var}`.
  NormedConvolution(Weights& weights, const std::string& name, const std::string& norm,
                    ConvolutionShape shape);

  /// x [frames, in, height, width] sets the precision. `residual` is added before the ReLU, and may be
  /// overwritten.
  at::Tensor forward(const at::Tensor& x, const at::Tensor& residual = {}) const {
    return kernels::convolution(x, weight_, bias_, packed_,
                                {shape_.stride, shape_.groups, shape_.relu, residual});
  }

 private:
  ConvolutionShape shape_;
  at::Tensor weight_, bias_;
  mutable kernels::PackedConvolution packed_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/nn/impl/convolution.ipp>
#endif
