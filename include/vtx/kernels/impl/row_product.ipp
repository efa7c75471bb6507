#include <torch/csrc/autograd/custom_function.h>

#include <vtx/kernels/dispatch.hpp>
#include <vtx/kernels/panels.hpp>
#include <vtx/kernels/row_product.hpp>

namespace vtx::kernels {

#ifdef VTX_WITH_KERNELS
namespace simd {

struct RowProduct : torch::autograd::Function<RowProduct> {
  static at::Tensor product(const at::Tensor& x, const at::Tensor& weight, at::ScalarType dtype) {
    at::Tensor out = at::empty({x.size(0), weight.size(1)}, at::kFloat);
    const std::int64_t width = out.size(1);
    with_element_type(dtype, [&]<class T> {
      const Panels<T> right(weight);
      share_rows(x.size(0), 96, [&](std::int64_t first, std::int64_t count) {
        right.multiply(LeftRows<T>(x, first, count).left(), count, {data<float>(out) + first * width, width});
      });
    });
    return out;
  }

  static at::Tensor weight_gradient(const at::Tensor& x, const at::Tensor& dy, at::ScalarType dtype) {
    at::Tensor out = at::empty({x.size(1), dy.size(1)}, at::kFloat);
    const std::int64_t width = out.size(1);
    with_element_type(dtype, [&]<class T> {
      share_rows(out.size(0), 1024, [&](std::int64_t first, std::int64_t rows) {
        sum_outer_products<T>(x.size(0), rows, width, rows_of(x, first), rows_of(dy),
                              {data<float>(out) + first * width, width});
      });
    });
    return out;
  }

  static at::Tensor forward(torch::autograd::AutogradContext* context, const at::Tensor& x,
                            const at::Tensor& weight, at::ScalarType dtype) {
    context->save_for_backward({x, weight});
    context->saved_data["dtype"] = dtype;
    return product(x, weight, dtype);
  }

  static torch::autograd::variable_list backward(torch::autograd::AutogradContext* context,
                                                 const torch::autograd::variable_list& gradients) {
    const auto saved = context->get_saved_variables();
    const at::Tensor &x = saved[0], &weight = saved[1], &dy = gradients[0];
    const auto dtype = context->saved_data["dtype"].toScalarType();
    torch::autograd::variable_list result(3);
    if (context->needs_input_grad(0)) result[0] = product(dy, weight.t(), dtype);
    if (context->needs_input_grad(1)) {
      // In the weight's own layout, so that a transposed one gets its gradient without a copy.
      result[1] = weight.stride(1) == 1 ? weight_gradient(x, dy, dtype) : weight_gradient(dy, x, dtype).t();
    }
    return result;
  }
};

}  // namespace simd
#endif

VTX_INLINE at::Tensor plain::row_product(const at::Tensor& x, const at::Tensor& weight,
                                         at::ScalarType dtype) {
  return x.to(dtype).mm(weight.to(dtype)).to(x.scalar_type());
}

VTX_INLINE at::Tensor row_product(const at::Tensor& x, const at::Tensor& weight, at::ScalarType dtype) {
  TORCH_CHECK(x.dim() == 2 && weight.dim() == 2 && x.size(1) == weight.size(0), "cannot multiply ", x.sizes(),
              " by ", weight.sizes());
#ifdef VTX_WITH_KERNELS
  if (is_tunable(x) && is_tunable(weight)) return simd::RowProduct::apply(x, weight, dtype);
#endif
  return plain::row_product(x, weight, dtype);
}

}  // namespace vtx::kernels
