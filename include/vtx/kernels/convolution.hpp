#pragma once

#include <cstdint>
#include <memory>
#include <mutex>

#include <ATen/core/Tensor.h>

#include <vtx/core/config.hpp>

// Images here are [frames, channels, height, width], fp32 or bf16, and fastest with channels last in memory.
namespace vtx::kernels {

/// y = relu(x ⋆ W + bias + residual), on x padded with zeros by half the kernel's side.
struct ConvolutionOptions {
  std::int64_t stride = 1, groups = 1;
  bool relu = true;
  at::Tensor residual = {};  ///< like the result, which may overwrite it
};

/// A layer's generated kernels and its weights in their layouts, made on first use and again after the
/// weights change. Thread-safe.
class PackedConvolution {
 public:
  struct Plan;
  std::shared_ptr<const Plan> get(const at::Tensor& x, const at::Tensor& weight,
                                  const ConvolutionOptions& options);

 private:
  struct Plans;
  std::mutex mutex_;
  std::shared_ptr<Plans> plans_;
};

/// weight is fp32 [out, in / groups, side, side] with an odd side, and bias fp32 [out]. The result has the
/// type of x.
at::Tensor convolution(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias,
                       PackedConvolution& packed, const ConvolutionOptions& options = {});

/// The maximum of each 3 by 3 window, at a stride of 2.
at::Tensor max_pool(const at::Tensor& x);

namespace plain {
at::Tensor convolution(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias,
                       const ConvolutionOptions& options = {});
at::Tensor max_pool(const at::Tensor& x);
}  // namespace plain

}  // namespace vtx::kernels

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/kernels/impl/convolution.ipp>
#endif
