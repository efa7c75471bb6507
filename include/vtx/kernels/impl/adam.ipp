#include <algorithm>
#include <array>
#include <limits>
#include <vector>

#include <ATen/ATen.h>

#include <vtx/kernels/adam.hpp>
#include <vtx/kernels/dispatch.hpp>
#include <vtx/kernels/panels.hpp>

namespace vtx::kernels {

#ifdef VTX_WITH_KERNELS
namespace simd {

struct AdamArrays {
  float *parameter, *mean, *square;
};

// `count` values from `start` on. A null `gradient`, which begins at `start`, is zero.
VTX_INLINE void adam_values(AdamArrays arrays, std::int64_t start, std::int64_t count, const float* gradient,
                            const AdamStep& step) {
  const auto set = [](double value) { return hn::Set(floats, static_cast<float>(value)); };
  const Floats scale = set(step.gradient_scale), beta1 = set(step.beta1), beta2 = set(step.beta2),
               rest1 = set(1 - step.beta1), rest2 = set(1 - step.beta2), keep = set(step.keep),
               rate = set(step.rate), root_scale = set(step.root_scale), epsilon = set(step.epsilon);
  // The moments of a rare word decay until they are subnormal, which some processors take very long over.
  const auto normal = [least = set(std::numeric_limits<float>::min())](Floats x) {
    return hn::IfThenZeroElse(hn::Lt(hn::Abs(x), least), x);
  };
  // Memory sets the pace, so without momentum m is left alone, and so is a parameter that has no gradient.
  const bool momentum = step.beta1 != 0;
  if (!momentum && gradient == nullptr && step.keep == 1) {
    for (std::int64_t at = start, left = count; left > 0; at += lanes, left -= lanes)
      store(normal(hn::Mul(load(arrays.square + at, left), beta2)), arrays.square + at, left);
    return;
  }
  for (std::int64_t i = 0; i < count; i += lanes) {
    const std::int64_t at = start + i, left = count - i;
    const Floats g = gradient == nullptr ? hn::Zero(floats) : hn::Mul(load(gradient + i, left), scale);
    const Floats mean =
        momentum ? normal(hn::MulAdd(load(arrays.mean + at, left), beta1, hn::Mul(g, rest1))) : g;
    const Floats square =
        normal(hn::MulAdd(load(arrays.square + at, left), beta2, hn::Mul(hn::Mul(g, g), rest2)));
    const Floats change = hn::Div(hn::Mul(mean, rate), hn::MulAdd(hn::Sqrt(square), root_scale, epsilon));
    if (momentum) store(mean, arrays.mean + at, left);
    store(square, arrays.square + at, left);
    store(hn::MulSub(load(arrays.parameter + at, left), keep, change), arrays.parameter + at, left);
  }
}

VTX_INLINE void adam_rows(AdamArrays arrays, const at::Tensor& gradient, bool* moving, const AdamStep& step) {
  const std::int64_t rows = gradient.size(0), width = gradient.numel() / rows;
  const at::Tensor ids = gradient.indices().contiguous(), values = gradient.values().contiguous();
  std::vector<const float*> given(rows);
  for (std::int64_t i = 0; i < ids.numel(); ++i)
    given[data<std::int64_t>(ids)[i]] = data<float>(values) + i * width;
  const auto keep = static_cast<float>(step.keep);
  constexpr std::int64_t together = 256;
  share_out(divide_up(rows, together), [&](std::int64_t part) {
    for (std::int64_t row = part * together; row < std::min(rows, (part + 1) * together); ++row) {
      moving[row] = moving[row] || given[row] != nullptr;
      if (moving[row]) {
        adam_values(arrays, row * width, width, given[row], step);
      } else if (keep != 1) {
        float* own = arrays.parameter + row * width;
        std::transform(own, own + width, own, [keep](float value) { return value * keep; });
      }
    }
  });
}

}  // namespace simd
#endif

VTX_INLINE void plain::adam_update(const at::Tensor& parameter, const at::Tensor& gradient,
                                   const at::Tensor& mean, const at::Tensor& square, const AdamStep& step) {
  const at::Tensor g = gradient.to_dense() * step.gradient_scale;
  mean.lerp_(g, 1 - step.beta1);
  square.mul_(step.beta2).addcmul_(g, g, 1 - step.beta2);
  parameter.mul_(step.keep).addcdiv_(mean, square.sqrt().mul_(step.root_scale).add_(step.epsilon),
                                     -step.rate);
}

VTX_INLINE void adam_update(const at::Tensor& parameter, const at::Tensor& gradient, const at::Tensor& mean,
                            const at::Tensor& square, const AdamStep& step, const at::Tensor& moving) {
#ifdef VTX_WITH_KERNELS
  const auto is_array = [](const at::Tensor& x) {
    return is_tunable(x) && x.scalar_type() == at::kFloat && x.is_contiguous();
  };
  const bool tunable = std::ranges::all_of(std::array{parameter, mean, square}, is_array);
  const auto arrays = [&] {
    return simd::AdamArrays{simd::data<float>(parameter), simd::data<float>(mean), simd::data<float>(square)};
  };
  if (tunable && gradient.is_sparse() && gradient.sparse_dim() == 1 && moving.defined())
    return simd::adam_rows(arrays(), gradient.coalesce(), simd::data<bool>(moving), step);
#endif
  if (moving.defined()) moving.fill_(true);
#ifdef VTX_WITH_KERNELS
  if (tunable) {
    const at::Tensor dense = gradient.to_dense().contiguous();
    return at::parallel_for(0, dense.numel(), 1 << 14, [&](std::int64_t first, std::int64_t last) {
      simd::adam_values(arrays(), first, last - first, simd::data<float>(dense) + first, step);
    });
  }
#endif
  plain::adam_update(parameter, gradient, mean, square, step);
}

}  // namespace vtx::kernels
