#pragma once

// What the Highway kernels share. The instruction set is the build's (see VTX_NATIVE).
#ifdef VTX_WITH_KERNELS

// Highway uses AMD's bf16 instructions only on request.
#if defined(__AVX512BF16__) && !defined(HWY_WANT_AVX3_ZEN4)
#define HWY_WANT_AVX3_ZEN4
#endif
// The kernels keep vectors in arrays, which vectors of run-time length cannot be. Arm gets NEON.
#ifndef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (HWY_ALL_SVE | HWY_RVV)
#endif

#include <cstdint>
#include <numbers>
#include <type_traits>

#include <ATen/core/Tensor.h>
#include <hwy/aligned_allocator.h>
#include <hwy/highway.h>

namespace vtx::kernels::simd {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::Vec<hn::ScalableTag<float>>;
inline constexpr hn::ScalableTag<float> floats;
inline constexpr std::int64_t lanes = hn::MaxLanes(floats);

constexpr std::int64_t round_up(std::int64_t count, std::int64_t step) {
  return (count + step - 1) / step * step;
}

/// Stores the first `count` lanes, or all of them, as fp32 or bf16.
template <class T>
HWY_INLINE void store(Floats values, T* to, std::int64_t count = lanes) {
  const hn::Rebind<T, hn::ScalableTag<float>> stored;
  const auto converted = [&] {
    if constexpr (std::is_same_v<T, float>) {
      return values;
    } else {
      return hn::DemoteTo(stored, values);
    }
  }();
  if (count >= lanes) {
    hn::StoreU(converted, stored, to);
  } else {
    hn::StoreN(converted, stored, to, count);
  }
}

/// Loads the first `count` lanes, or all of them, from fp32 or bf16. The others are zero.
template <class T>
HWY_INLINE Floats load(const T* from, std::int64_t count = lanes) {
  const hn::Rebind<T, hn::ScalableTag<float>> stored;
  const auto values = count >= lanes ? hn::LoadU(stored, from) : hn::LoadN(stored, from, count);
  if constexpr (std::is_same_v<T, float>) {
    return values;
  } else {
    return hn::PromoteTo(floats, values);
  }
}

/// eˣ for x ≤ 0, as a softmax needs it, to a relative 3e-7·(1 + |x|). Half the work of Highway's Exp, which
/// also handles overflow and subnormal results.
HWY_INLINE Floats exp_of_negative(Floats x) {
  const hn::RebindToSigned<hn::ScalableTag<float>> integers;
  const Floats power =
      hn::Max(hn::Set(floats, -125.0F), hn::Mul(x, hn::Set(floats, std::numbers::log2e_v<float>)));
  const Floats whole = hn::Round(power);
  const Floats fraction = hn::Sub(power, whole);
  // 2^f on [-1/2, 1/2] by its Taylor series, (ln 2)^k / k!.
  Floats series = hn::Set(floats, 1.54035304e-4F);
  for (const float term :
       {1.33335581e-3F, 9.61812911e-3F, 5.55041087e-2F, 2.40226507e-1F, std::numbers::ln2_v<float>, 1.0F}) {
    series = hn::MulAdd(series, fraction, hn::Set(floats, term));
  }
  const auto exponent = hn::Add(hn::ConvertInRangeTo(integers, whole), hn::Set(integers, 127));
  return hn::Mul(series, hn::BitCast(floats, hn::ShiftLeft<23>(exponent)));
}

HWY_INLINE Floats sigmoid(Floats x) {
  const Floats one = hn::Set(floats, 1), small = exp_of_negative(hn::Neg(hn::Abs(x)));
  return hn::Div(hn::IfNegativeThenElse(x, small, one), hn::Add(one, small));
}

HWY_INLINE Floats tanh(Floats x) {
  return hn::MulSub(sigmoid(hn::Add(x, x)), hn::Set(floats, 2), hn::Set(floats, 1));
}

/// Calls `kernel.template operator()<T>()` with the element type that Highway uses for `dtype`.
template <class Kernel>
void with_element_type(at::ScalarType dtype, Kernel&& kernel) {
  if (dtype == at::kBFloat16) {
    kernel.template operator()<hwy::bfloat16_t>();
  } else {
    kernel.template operator()<float>();
  }
}

template <class T>
T* data(const at::Tensor& tensor) {
  return static_cast<T*>(tensor.data_ptr());
}

}  // namespace vtx::kernels::simd

#endif
