#include <cmath>

#include <ATen/ATen.h>

#include <vtx/kernels/blocked.hpp>
#include <vtx/kernels/dispatch.hpp>
#include <vtx/kernels/norm.hpp>
#include <vtx/kernels/norm_gradient.hpp>
#include <vtx/kernels/saved.hpp>

namespace vtx::kernels {

#ifdef VTX_WITH_KERNELS
namespace simd {

// With x̂ the normalised row and g = dy ⊙ gain: dx = (g − mean(g) − x̂·mean(g ⊙ x̂))/σ. `sums` gets the row's
// share of the gain's gradient and then of the bias's.
template <class T>
void norm_row_gradient(const float* x, const T* dy, const float* gain, std::int64_t width, float epsilon,
                       float* dx, float* sums) {
  const auto mean_of = [width](Floats total) {
    return hn::ReduceSum(floats, total) / static_cast<float>(width);
  };
  Floats values = hn::Zero(floats), squares = values, scaled = values, products = values;
  for (std::int64_t i = 0; i < width; i += lanes) values = hn::Add(values, load(x + i));
  const Floats mean = hn::Set(floats, mean_of(values));
  for (std::int64_t i = 0; i < width; i += lanes) {
    const Floats centred = hn::Sub(load(x + i), mean), g = hn::Mul(load(dy + i), load(gain + i));
    squares = hn::MulAdd(centred, centred, squares);
    scaled = hn::Add(scaled, g);
    products = hn::MulAdd(g, centred, products);
  }
  const Floats scale = hn::Set(floats, 1 / std::sqrt(mean_of(squares) + epsilon));
  const Floats shift = hn::Set(floats, mean_of(scaled)),
               tilt = hn::Mul(hn::Set(floats, mean_of(products)), scale);
  for (std::int64_t i = 0; i < width; i += lanes) {
    const Floats normal = hn::Mul(hn::Sub(load(x + i), mean), scale), given = load(dy + i);
    store(hn::Mul(hn::NegMulAdd(normal, tilt, hn::MulSub(given, load(gain + i), shift)), scale), dx + i);
    store(hn::MulAdd(given, normal, load(sums + i)), sums + i);
    store(hn::Add(given, load(sums + width + i)), sums + width + i);
  }
}

struct TrainedNorm : torch::autograd::Function<TrainedNorm> {
  static at::Tensor forward(torch::autograd::AutogradContext* context, const at::Tensor& x,
                            const at::Tensor& gain, const at::Tensor& bias, double epsilon,
                            at::ScalarType dtype) {
    context->save_for_backward({x, gain});
    context->saved_data["epsilon"] = epsilon;
    return kernels::layer_norm(x, gain, bias, epsilon, dtype);
  }

  static torch::autograd::variable_list backward(torch::autograd::AutogradContext* context,
                                                 const torch::autograd::variable_list& gradients) {
    const auto saved = context->get_saved_variables();
    const at::Tensor dy = gradients[0].contiguous(), dx = at::empty(dy.sizes(), at::kFloat);
    const auto epsilon = static_cast<float>(context->saved_data["epsilon"].toDouble());
    const std::int64_t width = dy.size(1);
    at::Tensor totals;
    with_element_type(dy.scalar_type(), [&]<class T> {
      totals = sum_over_rows(dy.size(0), 2 * width,
                             [=, x = data<float>(saved[0]), gain = data<float>(saved[1]), from = data<T>(dy),
                              to = data<float>(dx)](std::int64_t row, float* sums) {
                               const std::int64_t at = row * width;
                               norm_row_gradient(x + at, from + at, gain, width, epsilon, to + at, sums);
                             });
    });
    return {dx, totals.slice(0, 0, width).clone(), totals.slice(0, width).clone(), {}, {}};
  }
};

}  // namespace simd
#endif

VTX_INLINE at::Tensor differentiable_layer_norm(const at::Tensor& x, const at::Tensor& gain,
                                                const at::Tensor& bias, double epsilon,
                                                at::ScalarType dtype) {
#ifdef VTX_WITH_KERNELS
  if (is_tunable(x) && x.scalar_type() == at::kFloat && x.size(1) % simd::lanes == 0)
    return simd::TrainedNorm::apply(x.contiguous(), gain.contiguous(), bias, epsilon, dtype);
#endif
  return plain::layer_norm(x, gain, bias, epsilon, dtype);
}

}  // namespace vtx::kernels
