#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <ATen/core/Tensor.h>

#include <vtx/core/config.hpp>
#include <vtx/core/random.hpp>

// The random parts of networks that are trained from scratch.
namespace vtx {

/// N(0, 2/(in + out)), for a shape that ends in the two (Glorot and Bengio 2010).
at::Tensor glorot_normal(at::IntArrayRef shape, Random random);

/// Dropout with a key for each sample. The default drops nothing.
struct KeyedDropout {
  double rate = 0;
  std::span<const Random> keys = {};

  /// fp32 [samples, width], with the width and device of the rows `like`. Undefined at rate 0.
  at::Tensor mask(const at::Tensor& like) const;
  /// The same for each of the places where a network drops. Every device draws the same masks.
  std::vector<at::Tensor> masks(at::IntArrayRef widths, c10::Device device) const;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/nn/impl/keyed.ipp>
#endif
