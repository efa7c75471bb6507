#pragma once

#include <cstdint>
#include <memory>

#include <vtx/nn/head_part.hpp>
#include <vtx/nn/transformer.hpp>

namespace vtx {

/// CLIP4Clip's small transformer (Luo et al. 2021): learned positions and four blocks like CLIP's, with no
/// causal mask and no last norm. A head is 64 wide, or takes the whole width if 64 does not divide it.
///
/// It starts from the positions and first blocks of `shape.clip_text` where their shapes fit. The rest starts
/// as BERT does, with the last layer of each residual branch multiplied by `branch_scale`.
class HeadTransformer : public Module {
 public:
  HeadTransformer(const HeadShape& shape, std::int64_t longest, double branch_scale);

  /// Sequences of 1 to `longest` fp32 rows, which are left unchanged. A `mask` that is defined scales them
  /// after the positions are added.
  Ragged forward(const Ragged& x, const at::Tensor& mask, at::ScalarType dtype, Outputs outputs) const;

 private:
  at::Tensor positions_;
  std::shared_ptr<Transformer> blocks_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/nn/impl/head_transformer.ipp>
#endif
