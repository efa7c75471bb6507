#include <numbers>
#include <tuple>
#include <utility>

#include <ATen/ATen.h>
#include <torch/csrc/autograd/graph_task.h>

#include <vtx/kernels/blocked.hpp>
#include <vtx/kernels/dispatch.hpp>
#include <vtx/kernels/linear_gradient.hpp>
#include <vtx/kernels/product.hpp>
#include <vtx/kernels/saved.hpp>
#include <vtx/kernels/training_operands.hpp>

namespace vtx::kernels {

#ifdef VTX_WITH_KERNELS

VTX_INLINE std::shared_ptr<TrainingWeights::Packed> TrainingWeights::get(const at::Tensor& weight,
                                                                         at::ScalarType dtype) {
  const std::scoped_lock lock(mutex_);
  if (packed_ && packed_->source.is_set_to(weight) && packed_->version == weight._version() &&
      packed_->dtype == dtype)
    return packed_;
  packed_.reset();  // first, so that the new operands can take the old ones' memory
  const auto fresh = std::make_shared<Packed>(weight.detach(), weight._version(), dtype);
  const at::Tensor matrix = weight.detach().contiguous();
  const auto rows = simd::RowView<float>::of(matrix);
  simd::with_element_type(dtype, [&]<class T> {
    fresh->operands<T>() = {simd::Blocked<T>::of_transpose(matrix.size(1), matrix.size(0), rows),
                            simd::Blocked<T>::of(matrix.size(0), matrix.size(1), rows)};
  });
  return packed_ = fresh;
}

namespace simd {

struct Activated {
  Floats value, slope;
};

// z·Φ(z), with the normal distribution's tail from Abramowitz and Stegun 26.2.17, which is within 7.5e-8.
HWY_INLINE Activated gelu_with_slope(Floats z) {
  const Floats one = hn::Set(floats, 1);
  constexpr float peak = std::numbers::inv_sqrtpi_v<float> / std::numbers::sqrt2_v<float>;
  const Floats density =
      hn::Mul(hn::Set(floats, peak), exp_of_negative(hn::Mul(hn::Mul(z, z), hn::Set(floats, -0.5F))));
  const Floats t = hn::Div(one, hn::MulAdd(hn::Abs(z), hn::Set(floats, 0.2316419F), one));
  Floats series = hn::Zero(floats);
  for (const float term : {1.330274429F, -1.821255978F, 1.781477937F, -0.356563782F, 0.319381530F})
    series = hn::Mul(hn::Add(series, hn::Set(floats, term)), t);
  const Floats tail = hn::Mul(density, series);
  const Floats below = hn::IfNegativeThenElse(z, tail, hn::Sub(one, tail));
  return {hn::Mul(z, below), hn::MulAdd(z, density, below)};
}

HWY_INLINE Activated activate_with_slope(Floats z, Activation activation) {
  const Floats one = hn::Set(floats, 1);
  switch (activation) {
    case Activation::gelu:
      return gelu_with_slope(z);
    case Activation::quick_gelu: {
      const Floats scaled = hn::Mul(z, hn::Set(floats, quick_gelu_slope)), gate = sigmoid(scaled);
      return {hn::Mul(z, gate), hn::Mul(gate, hn::MulAdd(scaled, hn::Sub(one, gate), one))};
    }
    case Activation::relu:
      return {hn::ZeroIfNegative(z), hn::IfThenElseZero(hn::Gt(z, hn::Zero(floats)), one)};
    case Activation::tanh: {
      const Floats value = tanh(z);
      return {value, hn::NegMulAdd(value, value, one)};
    }
    case Activation::none:
      break;
  }
  return {z, one};
}

// The forward pass keeps the activation's slope rather than its input, so the backward pass only multiplies.
struct TrainedLinear : torch::autograd::Function<TrainedLinear> {
  using Operands = std::shared_ptr<TrainingWeights::Packed>;
  struct Saved {
    Operands operands;
    bool biased, has_residual;
  };

  static at::Tensor forward(torch::autograd::AutogradContext* context, const at::Tensor& x,
                            const at::Tensor& weight, const std::optional<at::Tensor>& bias,
                            const std::optional<at::Tensor>& residual, const Operands& operands,
                            Activation activation, at::ScalarType result_dtype) {
    const std::int64_t rows = x.size(0), width = weight.size(0);
    const at::Tensor out = at::empty({rows, width}, result_dtype);
    const at::Tensor slopes =
        activation == Activation::none ? at::Tensor() : at::empty({rows, width}, x.options());
    const float* biases = bias ? data<float>(*bias) : nullptr;
    const float* residuals = residual ? data<float>(*residual) : nullptr;
    with_element_type(x.scalar_type(), [&]<class T> {
      with_element_type(result_dtype, [&]<class Result> {
        operands->operands<T>().forward.multiply(
            RowView<T>::of(x), rows,
            [=, values = data<Result>(out), kept = slopes.defined() ? data<T>(slopes) : nullptr](
                Floats z, std::int64_t row, std::int64_t column, std::int64_t count) {
              const std::int64_t at = row * width + column;
              if (biases != nullptr) z = hn::Add(z, load(biases + column, count));
              if (kept != nullptr) {
                const Activated activated = activate_with_slope(z, activation);
                store(activated.slope, kept + at, count);
                z = activated.value;
              }
              store(residuals == nullptr ? z : hn::Add(z, load(residuals + at, count)), values + at, count);
            });
      });
    });
    context->save_for_backward({weight.requires_grad() ? x : at::Tensor(), weight, slopes});
    save_value(context, Saved{operands, bias.has_value(), residual.has_value()});
    return out;
  }

  // The gradient of the product in its own precision, and that of the bias.
  template <class T>
  static std::pair<at::Tensor, at::Tensor> before_activation(const at::Tensor& dy, const at::Tensor& slopes,
                                                             at::ScalarType dtype) {
    const std::int64_t width = dy.size(1);
    const bool changes = slopes.defined() || dy.scalar_type() != dtype;
    const at::Tensor dz = changes ? at::empty(dy.sizes(), dtype) : dy;
    at::Tensor total;
    with_element_type(dy.scalar_type(), [&]<class Given> {
      total =
          sum_over_rows(dy.size(0), width,
                        [=, from = data<Given>(dy), to = data<T>(dz),
                         by = slopes.defined() ? data<T>(slopes) : nullptr](std::int64_t row, float* sums) {
                          for (std::int64_t i = 0; i < width; i += lanes) {
                            const std::int64_t at = row * width + i, count = width - i;
                            Floats value = load(from + at, count);
                            if (by != nullptr) value = hn::Mul(value, load(by + at, count));
                            if (changes) store(value, to + at, count);
                            store(hn::Add(load(sums + i, count), value), sums + i, count);
                          }
                        });
    });
    return {dz, total};
  }

  // Every chunk of a batch adds to the weight's gradient, so it is summed where it lies. Only a caller that
  // asked autograd for particular gradients, or for one of a computed weight, gets a tensor back.
  template <class T>
  static at::Tensor weight_gradient(const at::Tensor& weight, const at::Tensor& x, const at::Tensor& dz) {
    const auto* wanted = torch::autograd::get_current_graph_task_exec_info();
    const bool in_place =
        weight.is_leaf() && weight.is_contiguous() && (wanted == nullptr || wanted->empty());
    const bool adds = in_place && weight.grad().defined();
    at::Tensor sums = adds ? weight.grad().contiguous() : at::empty(weight.sizes(), at::kFloat);
    const auto pack = [](const at::Tensor& rows) {
      return Blocked<T>::of(rows.size(0), rows.size(1), RowView<T>::of(rows));
    };
    pack(x).multiply_transposed(pack(dz), {data<float>(sums), sums.size(1), adds});
    if (!in_place) return sums;
    weight.mutable_grad() = sums;
    return {};
  }

  static torch::autograd::variable_list backward(torch::autograd::AutogradContext* context,
                                                 const torch::autograd::variable_list& gradients) {
    const auto tensors = context->get_saved_variables();
    const at::Tensor &x = tensors[0], &weight = tensors[1], &slopes = tensors[2],
                     dy = gradients[0].contiguous();
    const auto& saved = saved_value<Saved>(context);
    const auto dtype = saved.operands->dtype;
    torch::autograd::variable_list result(7);
    if (saved.has_residual) result[3] = dy;
    with_element_type(dtype, [&]<class T> {
      const auto [dz, bias_gradient] = before_activation<T>(dy, slopes, dtype);
      if (saved.biased) result[2] = bias_gradient;
      if (context->needs_input_grad(1)) result[1] = weight_gradient<T>(weight, x, dz);
      if (!context->needs_input_grad(0)) return;
      result[0] = at::empty({dz.size(0), weight.size(1)}, dtype);
      saved.operands->operands<T>().backward.multiply(
          RowView<T>::of(dz), dz.size(0),
          [dx = RowView<T>::of(result[0])](Floats sums, std::int64_t row, std::int64_t column,
                                           std::int64_t count) { store(sums, dx[row] + column, count); });
    });
    return result;
  }
};

}  // namespace simd
#endif

VTX_INLINE at::Tensor differentiable_linear(const at::Tensor& x, const at::Tensor& weight,
                                            const at::Tensor& bias, [[maybe_unused]] TrainingWeights& packed,
                                            const LinearOptions& options) {
#ifdef VTX_WITH_KERNELS
  const at::Tensor& residual = options.residual;
  const auto fits = [](const at::Tensor& tensor, at::IntArrayRef sizes) {
    return !tensor.defined() || (tensor.scalar_type() == at::kFloat && tensor.sizes() == sizes);
  };
  // The bf16 product reads values in pairs.
  const std::int64_t in = x.size(-1), out = weight.size(0);
  if (is_tunable(x) && x.dim() == 2 && in % 2 == 0 && out % 2 == 0 && fits(weight, {out, in}) &&
      fits(bias, {out}) && fits(residual, {x.size(0), out})) {
    const auto given = [](const at::Tensor& tensor) {
      return tensor.defined() ? std::optional(tensor.contiguous()) : std::nullopt;
    };
    const auto dtype = options.widen || residual.defined() ? at::kFloat : x.scalar_type();
    const bool scaled = options.gain.defined();
    at::Tensor y = simd::TrainedLinear::apply(x.contiguous(), weight, given(bias),
                                              scaled ? std::nullopt : given(residual),
                                              packed.get(weight, x.scalar_type()), options.activation, dtype);
    if (!scaled) return y;
    return residual.defined() ? at::addcmul(residual, y, options.gain) : (y * options.gain).to(dtype);
  }
#endif
  return plain::linear(x, weight, bias, options);
}

}  // namespace vtx::kernels
