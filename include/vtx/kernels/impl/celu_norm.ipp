#include <cmath>

#include <ATen/ATen.h>
#include <torch/csrc/autograd/custom_function.h>

#include <vtx/kernels/blocked.hpp>
#include <vtx/kernels/celu_norm.hpp>
#include <vtx/kernels/dispatch.hpp>

namespace vtx::kernels {

#ifdef VTX_WITH_KERNELS

namespace simd {

struct CeluNorm : torch::autograd::Function<CeluNorm> {
  static HWY_INLINE Floats slope_at(Floats x) {
    return exp_of_negative(hn::Mul(hn::Min(x, hn::Zero(floats)), hn::Set(floats, 1 / celu_alpha)));
  }

  static HWY_INLINE Floats mean_of(Floats sums, std::int64_t size) {
    return hn::Mul(hn::SumOfLanes(floats, sums), hn::Set(floats, 1 / static_cast<float>(size)));
  }

  // Leaves a group's centred activations in `out`, and returns 1/σ.
  static HWY_INLINE Floats centre(const float* x, std::int64_t size, float* out) {
    const Floats alpha = hn::Set(floats, celu_alpha);
    Floats sums = hn::Zero(floats), squares = sums;
    for (std::int64_t i = 0; i < size; i += lanes) {
      const Floats given = load(x + i, size - i);
      const Floats value = hn::IfNegativeThenElse(given, hn::MulSub(slope_at(given), alpha, alpha), given);
      store(value, out + i, size - i);
      sums = hn::Add(sums, value);
    }
    const Floats mean = mean_of(sums, size);
    for (std::int64_t i = 0; i < size; i += lanes) {
      store(hn::Sub(load(out + i, size - i), mean), out + i, size - i);
      const Floats centred = load(out + i, size - i);
      squares = hn::MulAdd(centred, centred, squares);
    }
    return hn::Div(hn::Set(floats, 1),
                   hn::Sqrt(hn::Add(mean_of(squares, size), hn::Set(floats, group_norm_epsilon))));
  }

  static at::Tensor forward(torch::autograd::AutogradContext* context, const at::Tensor& x,
                            const at::Tensor& gain, const at::Tensor& bias, std::int64_t size) {
    context->save_for_backward({x, gain});
    context->saved_data["size"] = size;
    at::Tensor out = at::empty_like(x);
    const std::int64_t width = x.size(1);
    const auto normalise = [=, from = data<float>(x), to = data<float>(out), gains = data<float>(gain),
                            biases = data<float>(bias)](std::int64_t first, std::int64_t last) {
      for (std::int64_t row = first * width; row < last * width; row += width) {
        for (std::int64_t group = 0; group < width; group += size) {
          const Floats scale = centre(from + row + group, size, to + row + group);
          for (std::int64_t i = group, count = size; count > 0; i += lanes, count -= lanes) {
            store(hn::MulAdd(hn::Mul(load(to + row + i, count), scale), load(gains + i, count),
                             load(biases + i, count)),
                  to + row + i, count);
          }
        }
      }
    };
    at::parallel_for(0, x.size(0), divide_up(1 << 13, width), normalise);
    return out;
  }

  // With n the normalised group and g = dy ⊙ gain, the activation's gradient is (g − mean g − n·mean(g ⊙
  // n))/σ.
  static HWY_INLINE void group_gradient(const float* x, const float* dy, const float* gain, std::int64_t size,
                                        float* dx, float* d_gain, float* d_bias) {
    const Floats scale = centre(x, size, dx);
    Floats sums = hn::Zero(floats), products = sums;
    for (std::int64_t i = 0, count = size; count > 0; i += lanes, count -= lanes) {
      const Floats normal = hn::Mul(load(dx + i, count), scale), given = load(dy + i, count),
                   g = hn::Mul(given, load(gain + i, count));
      sums = hn::Add(sums, g);
      products = hn::MulAdd(g, normal, products);
      store(hn::MulAdd(given, normal, load(d_gain + i, count)), d_gain + i, count);
      store(hn::Add(given, load(d_bias + i, count)), d_bias + i, count);
    }
    const Floats shift = mean_of(sums, size), tilt = hn::Mul(mean_of(products, size), scale);
    for (std::int64_t i = 0, count = size; count > 0; i += lanes, count -= lanes) {
      const Floats g = hn::MulSub(load(dy + i, count), load(gain + i, count), shift);
      store(
          hn::Mul(hn::NegMulAdd(load(dx + i, count), tilt, g), hn::Mul(scale, slope_at(load(x + i, count)))),
          dx + i, count);
    }
  }

  static torch::autograd::variable_list backward(torch::autograd::AutogradContext* context,
                                                 const torch::autograd::variable_list& gradients) {
    const auto saved = context->get_saved_variables();
    const at::Tensor dy = gradients[0].contiguous(), dx = at::empty_like(dy);
    const std::int64_t width = dy.size(1), size = context->saved_data["size"].toInt();
    const at::Tensor totals = sum_over_rows(
        dy.size(0), 2 * width,
        [=, x = data<float>(saved[0]), gain = data<float>(saved[1]), from = data<float>(dy),
         to = data<float>(dx)](std::int64_t row, float* sums) {
          for (std::int64_t group = 0, at = row * width; group < width; group += size, at += size)
            group_gradient(x + at, from + at, gain + group, size, to + at, sums + group,
                           sums + width + group);
        });
    return {dx, totals.slice(0, 0, width).clone(), totals.slice(0, width).clone(), {}};
  }
};

}  // namespace simd

#endif

VTX_INLINE at::Tensor celu_group_norm(const at::Tensor& x, const at::Tensor& gain, const at::Tensor& bias,
                                      std::int64_t size) {
  TORCH_CHECK(x.dim() == 2 && x.size(1) % size == 0 && gain.numel() == x.size(1) && bias.numel() == x.size(1),
              "cannot normalise ", x.sizes(), " in groups of ", size, " with ", gain.numel(), " gains");
#ifdef VTX_WITH_KERNELS
  if (is_tunable(x) && x.scalar_type() == at::kFloat)
    return simd::CeluNorm::apply(x.contiguous(), gain.contiguous(), bias.contiguous(), size);
#endif
  const at::Tensor groups = at::celu(x, celu_alpha).unflatten(1, {-1, size});
  return at::addcmul(bias, at::layer_norm(groups, {size}, {}, {}, group_norm_epsilon).flatten(1), gain);
}

}  // namespace vtx::kernels
