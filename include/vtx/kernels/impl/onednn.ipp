#include <vtx/kernels/onednn.hpp>

#ifdef VTX_WITH_KERNELS

#include <algorithm>
#include <array>
#include <map>

#include <ATen/Parallel.h>
#include <ATen/ops/empty.h>
#include <oneapi/dnnl/dnnl.hpp>

namespace vtx::kernels::onednn {

struct Operand {
  dnnl::memory::desc layout;
  at::Tensor storage;
  std::int64_t row_stride, column_stride;  // both 0 when packed
};

namespace detail {

using Type = dnnl::memory::data_type;

VTX_INLINE const dnnl::engine& engine() {
  static const dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
  return cpu;
}

VTX_INLINE dnnl::stream& stream() {
  thread_local dnnl::stream own(engine());
  return own;
}

VTX_INLINE Type type_of(at::ScalarType dtype) {
  switch (dtype) {
    case at::kBFloat16:
      return Type::bf16;
    case at::kByte:
      return Type::u8;
    case at::kChar:
      return Type::s8;
    case at::kInt:
      return Type::s32;
    default:
      return Type::f32;
  }
}

VTX_INLINE Type left_type_for(Type right) { return right == Type::s8 ? Type::u8 : right; }

VTX_INLINE dnnl::memory::desc layout_of(const at::Tensor& matrix) {
  return {matrix.sizes().vec(), type_of(matrix.scalar_type()), matrix.strides().vec()};
}

// The fast kernels need rows or columns that are contiguous and do not overlap.
VTX_INLINE at::Tensor with_plain_strides(const at::Tensor& matrix) {
  const bool by_rows = matrix.stride(1) == 1 && matrix.stride(0) >= matrix.size(1);
  const bool by_columns = matrix.stride(0) == 1 && matrix.stride(1) >= matrix.size(0);
  return by_rows || by_columns ? matrix : matrix.clone(at::MemoryFormat::Contiguous);
}

VTX_INLINE dnnl::memory memory_of(const dnnl::memory::desc& layout, const at::Tensor& storage) {
  return {layout, engine(), storage.data_ptr()};
}

VTX_INLINE dnnl::primitive_attr attributes_of(const Epilogue& epilogue) {
  using dnnl::algorithm;
  dnnl::post_ops steps;
  switch (epilogue.activation) {
    case Activation::none:
      break;
    case Activation::gelu:
      steps.append_eltwise(algorithm::eltwise_gelu_erf, 0, 0);
      break;
    case Activation::quick_gelu:
      steps.append_eltwise(algorithm::eltwise_swish, quick_gelu_slope, 0);
      break;
    case Activation::relu:
      steps.append_eltwise(algorithm::eltwise_relu, 0, 0);
      break;
    case Activation::tanh:
      steps.append_eltwise(algorithm::eltwise_tanh, 0, 0);
      break;
  }
  if (epilogue.accumulate) steps.append_sum();
  dnnl::primitive_attr attributes;
  attributes.set_post_ops(steps);
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);  // threads share the generated code
  return attributes;
}

// A generated kernel with its arguments' descriptions, which take longer to make than a small product.
struct Plan {
  dnnl::matmul kernel;
  std::unordered_map<int, dnnl::memory> arguments;
  std::int64_t scratch_bytes;
};

VTX_INLINE Plan make_plan(const at::Tensor& a, const Operand& b, const at::Tensor& out,
                          const Epilogue& epilogue) {
  const auto bias = epilogue.bias.defined()
                        ? dnnl::memory::desc({1, out.size(1)}, Type::f32, dnnl::memory::format_tag::ab)
                        : dnnl::memory::desc();
  const dnnl::matmul::primitive_desc description(engine(), layout_of(a), b.layout, bias, layout_of(out),
                                                 attributes_of(epilogue));
  const auto unbound = [](const dnnl::memory::desc& layout) {
    return dnnl::memory(layout, engine(), nullptr);
  };
  return {dnnl::matmul(description),
          {{DNNL_ARG_SRC, unbound(layout_of(a))},
           {DNNL_ARG_WEIGHTS, unbound(b.layout)},
           {DNNL_ARG_BIAS, unbound(bias)},
           {DNNL_ARG_DST, unbound(layout_of(out))},
           {DNNL_ARG_SCRATCHPAD, unbound(description.scratchpad_desc())}},
          static_cast<std::int64_t>(description.scratchpad_desc().get_size())};
}

VTX_INLINE Plan& plan_for(const at::Tensor& a, const Operand& b, const at::Tensor& out,
                          const Epilogue& epilogue) {
  constexpr std::size_t most_plans = 2048;
  thread_local std::map<std::array<std::int64_t, 14>, Plan> plans;
  const decltype(plans)::key_type key{a.size(0),
                                      a.size(1),
                                      out.size(1),
                                      a.stride(0),
                                      a.stride(1),
                                      b.row_stride,
                                      b.column_stride,
                                      out.stride(0),
                                      a.element_size(),
                                      out.element_size(),
                                      epilogue.bias.defined() ? 1 : 0,
                                      static_cast<int>(epilogue.activation),
                                      epilogue.accumulate ? 1 : 0,
                                      at::get_num_threads()};
  if (const auto found = plans.find(key); found != plans.end()) return found->second;
  if (plans.size() == most_plans) plans.clear();
  return plans.emplace(key, make_plan(a, b, out, epilogue)).first->second;
}

// oneDNN's preferred layout for a right operand; empty if it cannot multiply this type here.
VTX_INLINE dnnl::matmul::primitive_desc typical_product(std::int64_t k, std::int64_t n,
                                                        at::ScalarType dtype) {
  using Tag = dnnl::memory::format_tag;
  constexpr std::int64_t rows = 512;
  return {engine(),
          {{rows, k}, left_type_for(type_of(dtype)), Tag::ab},
          {{k, n}, type_of(dtype), Tag::any},
          {{rows, n}, dtype == at::kChar ? Type::s32 : Type::f32, Tag::ab},
          {},
          /*allow_empty=*/true};
}

}  // namespace detail

VTX_INLINE bool supports(at::ScalarType dtype) {
  if (dtype == at::kChar) {
    // Without a dot product of bytes it saturates, or falls back on code slower than fp32.
    using enum dnnl::cpu_isa;
    return !std::ranges::contains(std::array{sse41, avx, avx2, avx512_core}, dnnl::get_effective_cpu_isa());
  }
  static const bool bf16 = static_cast<bool>(detail::typical_product(64, 64, at::kBFloat16));
  return dtype == at::kFloat || (dtype == at::kBFloat16 && bf16);
}

VTX_INLINE std::shared_ptr<const Operand> pack(const at::Tensor& matrix, at::ScalarType dtype) {
  const at::Tensor source = detail::with_plain_strides(matrix.to(dtype));
  const auto layout = detail::typical_product(source.size(0), source.size(1), dtype).weights_desc();
  const at::Tensor storage = at::empty({static_cast<std::int64_t>(layout.get_size())}, at::kByte);
  auto from = detail::memory_of(detail::layout_of(source), source);
  auto to = detail::memory_of(layout, storage);
  dnnl::reorder(from, to).execute(detail::stream(), from, to);
  detail::stream().wait();
  return std::make_shared<const Operand>(layout, storage, 0, 0);
}

VTX_INLINE void multiply(const at::Tensor& a, const Operand& b, const at::Tensor& out,
                         const Epilogue& epilogue) {
  const auto sizes = b.layout.get_dims();
  TORCH_CHECK(a.dim() == 2 && a.size(1) == sizes[0] && out.sizes() == at::IntArrayRef({a.size(0), sizes[1]}),
              "cannot multiply ", a.sizes(), " by ", at::IntArrayRef(sizes), " into ", out.sizes());
  TORCH_CHECK(detail::type_of(a.scalar_type()) == detail::left_type_for(b.layout.get_data_type()),
              "the operands' types differ");
  const at::Tensor left = detail::with_plain_strides(a);
  detail::Plan& plan = detail::plan_for(left, b, out, epilogue);
  const at::Tensor scratch = at::empty({plan.scratch_bytes}, at::kByte);
  plan.arguments[DNNL_ARG_SRC].set_data_handle(left.data_ptr());
  plan.arguments[DNNL_ARG_WEIGHTS].set_data_handle(b.storage.data_ptr());
  plan.arguments[DNNL_ARG_DST].set_data_handle(out.data_ptr());
  plan.arguments[DNNL_ARG_SCRATCHPAD].set_data_handle(scratch.data_ptr());
  if (epilogue.bias.defined()) plan.arguments[DNNL_ARG_BIAS].set_data_handle(epilogue.bias.data_ptr());
  plan.kernel.execute(detail::stream(), plan.arguments);
  detail::stream().wait();
}

VTX_INLINE void multiply(const at::Tensor& a, const at::Tensor& b, const at::Tensor& out,
                         const Epilogue& epilogue) {
  const at::Tensor right = detail::with_plain_strides(b);
  multiply(a, Operand{detail::layout_of(right), right, right.stride(0), right.stride(1)}, out, epilogue);
}

}  // namespace vtx::kernels::onednn

#endif
