#pragma once

#ifdef VTX_WITH_KERNELS

#include <cstdint>
#include <tuple>

#include <vtx/kernels/blocked.hpp>
#include <vtx/kernels/training_weights.hpp>

namespace vtx::kernels {

struct TrainingWeights::Packed {
  template <class T>
  struct Operands {
    simd::Blocked<T> forward, backward;  // Wᵀ and W
  };

  at::Tensor source;  // held, so that no other tensor can come to have its address
  std::int64_t version;
  at::ScalarType dtype;
  std::tuple<Operands<float>, Operands<hwy::bfloat16_t>> by_type = {};

  template <class T>
  Operands<T>& operands() {
    return std::get<Operands<T>>(by_type);
  }
};

}  // namespace vtx::kernels

#endif
