#include <array>
#include <utility>

#include <ATen/ATen.h>
#include <torch/csrc/autograd/custom_function.h>

#include <vtx/kernels/dispatch.hpp>
#include <vtx/kernels/int8.hpp>
#include <vtx/kernels/linear_gradient.hpp>
#include <vtx/kernels/onednn.hpp>
#include <vtx/kernels/product.hpp>

namespace vtx::kernels {
namespace detail {

VTX_INLINE at::Tensor activate(const at::Tensor& z, Activation activation) {
  switch (activation) {
    case Activation::gelu:
      return at::gelu(z);
    case Activation::quick_gelu:
      return z * at::sigmoid(quick_gelu_slope * z);
    case Activation::relu:
      return at::relu(z);
    case Activation::tanh:
      return at::tanh(z);
    case Activation::none:
      break;
  }
  return z;
}

VTX_INLINE at::ScalarType result_dtype(const at::Tensor& x, const LinearOptions& options) {
  return options.widen || options.residual.defined() ? at::kFloat : x.scalar_type();
}

VTX_INLINE bool rounds_to_int8(const at::Tensor& x, const at::Tensor& weight, const LinearOptions& options) {
  return options.int8 && !weight.requires_grad() && !needs_gradient(x);
}

// The steps of `linear` after the product.
VTX_INLINE at::Tensor finish_linear(at::Tensor y, const at::Tensor& bias, const LinearOptions& options,
                                    at::ScalarType dtype) {
  if (bias.defined()) y = y + bias;
  y = activate(y, options.activation);
  if (options.gain.defined()) y = y * options.gain;
  if (options.residual.defined()) y = y + options.residual;
  return y.to(dtype);
}

// A GPU's time goes into passes over the result. So the product adds the bias, the activation stays in x's
// type, and quick GELU is one kernel and a factor: z·σ(kz) = silu(kz)/k, with k folded into the weights.
VTX_INLINE at::Tensor linear_on_gpu(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias,
                                    LinearOptions options) {
  const bool quick = options.activation == Activation::quick_gelu;
  const auto read = [&](const at::Tensor& values) {
    return (quick ? values * quick_gelu_slope : values).to(x.scalar_type());
  };
  at::Tensor y = bias.defined() ? at::addmm(read(bias), x, read(weight).t()) : at::mm(x, read(weight).t());
  if (quick) {
    y = at::silu(y).div_(quick_gelu_slope);
    options.activation = Activation::none;
  }
  return finish_linear(y, {}, options, result_dtype(x, options));
}

#ifdef VTX_WITH_KERNELS
struct TunedProduct : torch::autograd::Function<TunedProduct> {
  static at::Tensor product(const at::Tensor& a, const at::Tensor& b, at::ScalarType dtype) {
    at::Tensor out = at::empty({a.size(0), b.size(1)}, dtype);
    onednn::multiply(a, b, out);
    return out;
  }
  static at::Tensor forward(torch::autograd::AutogradContext* context, const at::Tensor& a,
                            const at::Tensor& b) {
    context->save_for_backward({a, b});
    return product(a, b, at::kFloat);
  }
  static torch::autograd::variable_list backward(torch::autograd::AutogradContext* context,
                                                 const torch::autograd::variable_list& gradients) {
    const auto saved = context->get_saved_variables();
    const at::Tensor &a = saved[0], &b = saved[1];
    const auto dtype = a.scalar_type();
    const at::Tensor dy = gradients[0].to(dtype);
    torch::autograd::variable_list result(2);
    if (context->needs_input_grad(0)) result[0] = product(dy, b.t(), dtype);
    if (context->needs_input_grad(1)) {
      // In b's own layout, so that a transposed weight gets its gradient without a copy.
      result[1] = b.stride(0) == 1 ? product(dy.t(), a, dtype).t() : product(a.t(), dy, dtype);
    }
    return result;
  }
};
#endif

}  // namespace detail

VTX_INLINE at::Tensor plain::linear(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias,
                                    const LinearOptions& options) {
  const at::Tensor product = detail::rounds_to_int8(x, weight, options)
                                 ? int8::plain::product(x, weight)
                                 : at::mm(x, weight.to(x.scalar_type()).t());
  return detail::finish_linear(product, bias, options, detail::result_dtype(x, options));
}

VTX_INLINE at::Tensor matmul(const at::Tensor& a, const at::Tensor& b) {
#ifdef VTX_WITH_KERNELS
  if (is_tunable(a) && is_tunable(b) && onednn::supports(a.scalar_type()))
    return detail::TunedProduct::apply(a, b);
#endif
  const at::Tensor product = at::mm(a, b);
  return at::isReducedFloatingType(product.scalar_type()) ? product.to(at::kFloat) : product;
}

#ifdef VTX_WITH_KERNELS

struct PackedWeights::Packed {
  // A tensor's address and the number of in-place changes to it.
  using Stamp = std::pair<const void*, std::int64_t>;
  static Stamp stamp(const at::Tensor& tensor) {
    if (!tensor.defined()) return {};
    return {tensor.const_data_ptr(), tensor.is_inference() ? 0 : tensor._version()};
  }

  std::array<Stamp, 3> stamps;
  at::ScalarType dtype;
  std::array<at::Tensor, 3> sources;  // held, so that no other tensor can come to have their addresses
  std::shared_ptr<const onednn::Operand> weight;
  std::shared_ptr<const int8::Operand> rounded_weight;  // in its place for int8
  at::Tensor bias;
};

VTX_INLINE std::shared_ptr<const PackedWeights::Packed> PackedWeights::get(const at::Tensor& weight,
                                                                           const at::Tensor& bias,
                                                                           const at::Tensor& gain,
                                                                           at::ScalarType dtype) {
  const std::array stamps{Packed::stamp(weight), Packed::stamp(bias), Packed::stamp(gain)};
  const std::scoped_lock lock(mutex_);
  if (!packed_ || packed_->stamps != stamps || packed_->dtype != dtype) {
    const auto hold = [](const at::Tensor& tensor) { return tensor.defined() ? tensor.detach() : tensor; };
    const auto scaled = [&](const at::Tensor& tensor) { return gain.defined() ? tensor * gain : tensor; };
    const at::Tensor matrix = scaled(weight.t());
    packed_ = std::make_shared<const Packed>(stamps, dtype, std::array{hold(weight), hold(bias), hold(gain)},
                                             dtype == at::kChar ? nullptr : onednn::pack(matrix, dtype),
                                             dtype == at::kChar ? int8::pack(matrix.t()) : nullptr,
                                             bias.defined() ? scaled(bias).contiguous() : bias);
  }
  return packed_;
}

#endif

VTX_INLINE at::Tensor linear(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias,
                             PackedWeights& packed, const LinearOptions& options) {
  TORCH_CHECK(!options.gain.defined() || options.activation == Activation::none,
              "a gain cannot follow an activation");
  if (!x.is_cpu()) return detail::linear_on_gpu(x, weight, bias, options);
  if (needs_gradient(x, weight, bias, options.gain, options.residual))
    return differentiable_linear(x, weight, bias, packed.for_training, options);
#ifdef VTX_WITH_KERNELS
  const bool rounds = detail::rounds_to_int8(x, weight, options);
  if (is_tunable(x) && (rounds || onednn::supports(x.scalar_type()))) {
    const auto dtype = detail::result_dtype(x, options);
    const auto ready = packed.get(weight, bias, options.gain, rounds ? at::kChar : x.scalar_type());
    const bool accumulate = options.residual.defined();
    at::Tensor out =
        accumulate ? options.residual.contiguous() : at::empty({x.size(0), weight.size(0)}, dtype);
    const onednn::Epilogue epilogue{ready->bias, options.activation, accumulate};
    if (rounds) {
      int8::multiply(x, *ready->rounded_weight, out, epilogue);
    } else {
      onednn::multiply(x, *ready->weight, out, epilogue);
    }
    return out;
  }
#endif
  return plain::linear(x, weight, bias, options);
}

}  // namespace vtx::kernels
