#include <ATen/ATen.h>
#include <torch/csrc/autograd/custom_function.h>

#include <vtx/kernels/dispatch.hpp>
#include <vtx/kernels/panels.hpp>
#include <vtx/kernels/row_product.hpp>

namespace vtx::kernels {

#ifdef VTX_WITH_KERNELS
namespace simd {

struct RowProduct : torch::autograd::Function<RowProduct> {
  static at::Tensor product(const MatrixSource& x, std::int64_t rows, const at::Tensor& weight,
                            at::ScalarType dtype) {
    const std::int64_t depth = weight.size(0), width = weight.size(1);
    at::Tensor out = at::empty({rows, width}, at::kFloat);
    with_element_type(dtype, [&]<class T> {
      const Panels<T> right(weight);
      share_rows(rows, 96, [&](std::int64_t first, std::int64_t count) {
        right.multiply(LeftRows<T>(x, depth, first, count).left(), count,
                       {data<float>(out) + first * width, width});
      });
    });
    return out;
  }

  // leftᵀ·right, in the contiguous `out`.
  static void outer_products(const MatrixSource& left, const MatrixSource& right, std::int64_t depth,
                             const at::Tensor& out, at::ScalarType dtype) {
    const std::int64_t width = out.size(1);
    with_element_type(dtype, [&]<class T> {
      share_rows(out.size(0), 1024, [&](std::int64_t first, std::int64_t rows) {
        sum_outer_products<T>(depth, rows, width, [&](std::int64_t row) { return left(row, first); }, right,
                              {data<float>(out) + first * width, width});
      });
    });
  }

  static at::Tensor forward(torch::autograd::AutogradContext* context, const at::Tensor& x,
                            const at::Tensor& weight, at::ScalarType dtype, const at::Tensor* mask) {
    context->save_for_backward({x, weight, *mask});
    context->saved_data["dtype"] = dtype;
    return product(MatrixSource(x, *mask), x.size(0), weight, dtype);
  }

  static torch::autograd::variable_list backward(torch::autograd::AutogradContext* context,
                                                 const torch::autograd::variable_list& gradients) {
    const auto saved = context->get_saved_variables();
    const at::Tensor &x = saved[0], &weight = saved[1], &mask = saved[2];
    const auto dtype = context->saved_data["dtype"].toScalarType();
    const MatrixSource masked(x, mask), dy(gradients[0]);
    torch::autograd::variable_list result(4);
    if (context->needs_input_grad(0)) {
      result[0] = product(dy, x.size(0), weight.t(), dtype);
      if (mask.defined()) result[0].mul_(mask);
    }
    if (!context->needs_input_grad(1)) return result;
    // In the weight's own layout, so that a transposed one gets its gradient without a copy.
    if (weight.stride(1) == 1) {
      result[1] = at::empty(weight.sizes());
      outer_products(masked, dy, x.size(0), result[1], dtype);
    } else {
      result[1] = at::empty({weight.size(1), weight.size(0)}).t();
      outer_products(dy, masked, x.size(0), result[1].t(), dtype);
    }
    return result;
  }
};

}  // namespace simd
#endif

VTX_INLINE at::Tensor plain::row_product(const at::Tensor& x, const at::Tensor& weight, at::ScalarType dtype,
                                         const at::Tensor& mask) {
  return (mask.defined() ? x * mask : x).to(dtype).mm(weight.to(dtype)).to(x.scalar_type());
}

VTX_INLINE at::Tensor row_product(const at::Tensor& x, const at::Tensor& weight, at::ScalarType dtype,
                                  const at::Tensor& mask) {
  TORCH_CHECK(x.dim() == 2 && weight.dim() == 2 && x.size(1) == weight.size(0), "cannot multiply ", x.sizes(),
              " by ", weight.sizes());
#ifdef VTX_WITH_KERNELS
  if (is_tunable(x) && is_tunable(weight) &&
      (!mask.defined() || (mask.is_contiguous() && mask.sizes() == x.sizes()))) {
    return simd::RowProduct::apply(x.contiguous(), weight, dtype, &mask);
  }
#endif
  return plain::row_product(x, weight, x.is_cpu() ? dtype : at::kFloat, mask);
}

}  // namespace vtx::kernels
