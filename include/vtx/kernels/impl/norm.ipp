#include <cmath>

#include <ATen/ATen.h>
#include <ATen/Parallel.h>

#include <vtx/kernels/dispatch.hpp>
#include <vtx/kernels/norm.hpp>
#include <vtx/kernels/norm_gradient.hpp>
#include <vtx/kernels/simd.hpp>

namespace vtx::kernels {

#ifdef VTX_WITH_KERNELS
namespace simd {

// The variance comes from a second pass: trained towers have channels so large that E[x²] − E[x]² cancels.
template <class T>
void normalise_row(const float* x, const float* gain, const float* bias, std::int64_t width, float epsilon,
                   T* out) {
  const auto mean_of = [width](Floats sums) {
    return hn::ReduceSum(floats, sums) / static_cast<float>(width);
  };
  Floats sums = hn::Zero(floats);
  for (std::int64_t i = 0; i < width; i += lanes) sums = hn::Add(sums, load(x + i));
  const Floats mean = hn::Set(floats, mean_of(sums));

  Floats squares = hn::Zero(floats);
  for (std::int64_t i = 0; i < width; i += lanes) {
    const Floats centred = hn::Sub(load(x + i), mean);
    squares = hn::MulAdd(centred, centred, squares);
  }
  const Floats scale = hn::Set(floats, 1 / std::sqrt(mean_of(squares) + epsilon));

  for (std::int64_t i = 0; i < width; i += lanes) {
    store(hn::MulAdd(hn::Mul(hn::Sub(load(x + i), mean), scale), load(gain + i), load(bias + i)), out + i);
  }
}

}  // namespace simd
#endif

VTX_INLINE at::Tensor plain::layer_norm(const at::Tensor& x, const at::Tensor& gain, const at::Tensor& bias,
                                        double epsilon, at::ScalarType dtype) {
  return at::layer_norm(x, {x.size(1)}, gain, bias, epsilon).to(dtype);
}

VTX_INLINE at::Tensor layer_norm(const at::Tensor& x, const at::Tensor& gain, const at::Tensor& bias,
                                 double epsilon, at::ScalarType dtype) {
  if (needs_gradient(x, gain, bias)) return differentiable_layer_norm(x, gain, bias, epsilon, dtype);
#ifdef VTX_WITH_KERNELS
  const std::int64_t width = x.size(1);
  if (is_tunable(x) && x.scalar_type() == at::kFloat && x.is_contiguous() && width % simd::lanes == 0 &&
      gain.numel() == width) {
    at::Tensor out = at::empty(x.sizes(), dtype);
    const auto *in = x.const_data_ptr<float>(), *gains = gain.const_data_ptr<float>(),
               *biases = bias.const_data_ptr<float>();
    simd::with_element_type(dtype, [&]<class T> {
      T* to = simd::data<T>(out);
      at::parallel_for(0, x.size(0), /*grain_size=*/64, [&](std::int64_t first, std::int64_t last) {
        for (std::int64_t row = first; row < last; ++row) {
          simd::normalise_row(in + row * width, gains, biases, width, static_cast<float>(epsilon),
                              to + row * width);
        }
      });
    });
    return out;
  }
#endif
  return plain::layer_norm(x, gain, bias, epsilon, dtype);
}

}  // namespace vtx::kernels
