#include <utility>
#include <vector>

#include <ATen/ATen.h>

#include <vtx/kernels/deferred_gradient.hpp>
#include <vtx/kernels/dispatch.hpp>
#include <vtx/kernels/repeated_linear.hpp>
#include <vtx/kernels/training_operands.hpp>

namespace vtx::kernels {

#ifdef VTX_WITH_KERNELS

struct RepeatedLinear::Uses {
  std::shared_ptr<TrainingWeights::Packed> packed;
  at::Tensor bias;
  std::vector<at::Tensor> inputs = {}, slopes = {};  // of each use, rounded

  std::int64_t in() const { return packed->source.size(1); }
  std::int64_t out() const { return packed->source.size(0); }
};

namespace simd {

struct LinearUse : torch::autograd::Function<LinearUse> {
  using Uses = std::shared_ptr<RepeatedLinear::Uses>;

  // Rows are filled up with zeros to whole vectors, since the bf16 product reads values in pairs.
  template <class T>
  static at::Tensor rounded(const at::Tensor& given) {
    const at::Tensor x = given.stride(1) == 1 ? given : given.contiguous();
    const std::int64_t rows = x.size(0), width = x.size(1);
    at::Tensor out = at::empty({rows, round_up(width, lanes)}, sizeof(T) == 4 ? at::kFloat : at::kBFloat16);
    at::parallel_for(0, rows, divide_up(1 << 15, width),
                     [width, from = RowView<float>::of(x), to = RowView<T>::of(out)](auto first, auto last) {
                       for (std::int64_t row = first; row < last; ++row) {
                         for (std::int64_t i = 0; i < width; i += lanes)
                           store(load(from[row] + i, width - i), to[row] + i);
                       }
                     });
    return out;
  }

  static at::Tensor forward(torch::autograd::AutogradContext* context, const at::Tensor& x,
                            const at::Tensor& /*link*/, const std::optional<at::Tensor>& base,
                            const Uses& uses) {
    const std::int64_t width = uses->out();
    at::Tensor out = at::empty({x.size(0), width}, at::kFloat), input;
    with_element_type(uses->packed->dtype, [&]<class T> {
      input = rounded<T>(x);
      uses->packed->operands<T>().forward.multiply(
          RowView<T>::of(input), x.size(0),
          [width, values = data<float>(out), bases = base ? data<float>(*base) : nullptr,
           biases = uses->bias.defined() ? data<float>(uses->bias) : nullptr](
              Floats z, std::int64_t row, std::int64_t column, std::int64_t count) {
            const std::int64_t at = row * width + column;
            if (biases != nullptr) z = hn::Add(z, load(biases + column, count));
            store(bases == nullptr ? z : hn::Add(z, load(bases + at, count)), values + at, count);
          });
    });
    context->save_for_backward({input});
    save_value(context, std::pair(uses, base.has_value()));
    return out;
  }

  static torch::autograd::variable_list backward(torch::autograd::AutogradContext* context,
                                                 const torch::autograd::variable_list& gradients) {
    const auto& saved = saved_value<std::pair<Uses, bool>>(context);
    RepeatedLinear::Uses& uses = *saved.first;
    const at::Tensor& dy = gradients[0];
    torch::autograd::variable_list result(4);
    if (saved.second) result[2] = dy;
    uses.inputs.push_back(context->get_saved_variables()[0]);
    with_element_type(uses.packed->dtype, [&]<class T> {
      const at::Tensor& slopes = uses.slopes.emplace_back(rounded<T>(dy));
      if (!context->needs_input_grad(0)) return;
      result[0] = at::empty({dy.size(0), uses.in()}, at::kFloat);
      uses.packed->operands<T>().backward.multiply(
          RowView<T>::of(slopes), dy.size(0),
          [dx = RowView<float>::of(result[0])](Floats sums, std::int64_t row, std::int64_t column,
                                               std::int64_t count) { store(sums, dx[row] + column, count); });
    });
    return result;
  }

  // Those of the weight and, if there is one, the bias.
  static std::vector<at::Tensor> collect(RepeatedLinear::Uses& uses) {
    const auto joined = [](std::vector<at::Tensor> parts) {
      return parts.size() == 1 ? parts.front() : at::cat(parts);
    };
    const at::Tensor x = joined(std::exchange(uses.inputs, {})), dy = joined(std::exchange(uses.slopes, {}));
    const std::int64_t rows = x.size(0), in = uses.in(), out = uses.out();
    std::vector gradients{at::empty({out, in}, at::kFloat)};
    with_element_type(uses.packed->dtype, [&]<class T> {
      const auto slopes = RowView<T>::of(dy);
      Blocked<T>::of(rows, in, RowView<T>::of(x))
          .multiply_transposed(Blocked<T>::of(rows, out, slopes), {data<float>(gradients[0]), in});
      if (!uses.bias.defined()) return;
      gradients.push_back(sum_over_rows(rows, out, [=](std::int64_t row, float* sums) {
        for (std::int64_t i = 0; i < out; i += lanes)
          store(hn::Add(load(sums + i, out - i), load(slopes[row] + i)), sums + i, out - i);
      }));
    });
    return gradients;
  }
};

}  // namespace simd

#endif

VTX_INLINE RepeatedLinear::RepeatedLinear(const at::Tensor& weight, const at::Tensor& bias,
                                          at::ScalarType dtype, [[maybe_unused]] TrainingWeights& packed)
    : bias_(bias) {
#ifdef VTX_WITH_KERNELS
  if (is_tunable(weight)) {
    uses_ = std::make_shared<Uses>(packed.get(weight, dtype), bias);
    const std::array parameters{weight, bias};
    link_ = DeferredGradient::apply(
        at::TensorList(parameters.data(), bias.defined() ? 2 : 1),
        DeferredGradient::Collect([uses = uses_] { return simd::LinearUse::collect(*uses); }));
    return;
  }
#endif
  weight_ = weight.to(dtype).t();
}

VTX_INLINE at::Tensor RepeatedLinear::operator()(const at::Tensor& x, const at::Tensor& base) const {
#ifdef VTX_WITH_KERNELS
  if (uses_) {
    TORCH_CHECK(is_tunable(x) && x.scalar_type() == at::kFloat && x.dim() == 2 && x.size(1) == uses_->in(),
                "a layer with ", uses_->in(), " fp32 inputs cannot read ", x.toString(), x.sizes());
    TORCH_CHECK(!base.defined() || (base.dtype() == x.dtype() && base.dim() == 2 &&
                                    base.size(0) == x.size(0) && base.size(1) == uses_->out()),
                "the base must be like the result");
    return simd::LinearUse::apply(x, link_, base.defined() ? std::optional(base.contiguous()) : std::nullopt,
                                  uses_);
  }
#endif
  at::Tensor y = x.to(weight_.scalar_type()).mm(weight_).to(x.scalar_type());
  if (bias_.defined()) y = y + bias_;
  return base.defined() ? y + base : y;
}

}  // namespace vtx::kernels
