#include <algorithm>
#include <array>
#include <map>
#include <ranges>

#include <ATen/ATen.h>
#include <ATen/Parallel.h>

#include <vtx/kernels/convolution.hpp>
#include <vtx/kernels/dispatch.hpp>
#include <vtx/kernels/onednn.hpp>

#ifdef VTX_WITH_KERNELS
#include <oneapi/dnnl/dnnl.hpp>
#endif

namespace vtx::kernels {

VTX_INLINE at::Tensor plain::convolution(const at::Tensor& x, const at::Tensor& weight,
                                         const at::Tensor& bias, const ConvolutionOptions& options) {
  const auto dtype = x.scalar_type();
  at::Tensor y = at::conv2d(x, weight.to(dtype), bias.to(dtype), options.stride, weight.size(2) / 2,
                            /*dilation=*/1, options.groups);
  if (options.residual.defined()) y = y + options.residual;
  return options.relu ? at::relu(y) : y;
}

VTX_INLINE at::Tensor plain::max_pool(const at::Tensor& x) {
  return at::max_pool2d(x, 3, /*stride=*/2, /*padding=*/1);
}

#ifdef VTX_WITH_KERNELS

struct PackedConvolution::Plan {
  dnnl::convolution_forward::primitive_desc description;
  dnnl::convolution_forward kernel;
  dnnl::memory weight;
};

struct PackedConvolution::Plans {
  at::Tensor source;  // held, so that no other tensor can come to have its address
  std::int64_t version;
  std::map<std::array<std::int64_t, 9>, std::shared_ptr<const Plan>> by_use = {};
};

namespace detail {

VTX_INLINE dnnl::stream& image_stream() {
  static const dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
  thread_local dnnl::stream own(cpu);
  return own;
}

VTX_INLINE dnnl::memory::desc described(at::IntArrayRef sizes, at::ScalarType dtype,
                                        dnnl::memory::format_tag order = dnnl::memory::format_tag::nhwc) {
  using Type = dnnl::memory::data_type;
  return {sizes.vec(), dtype == at::kBFloat16 ? Type::bf16 : Type::f32, order};
}

VTX_INLINE dnnl::memory bound(const dnnl::memory::desc& layout, const at::Tensor& storage) {
  return {layout, image_stream().get_engine(), storage.data_ptr()};
}

VTX_INLINE std::array<std::int64_t, 4> strided_sizes(const at::Tensor& x, std::int64_t channels,
                                                     std::int64_t stride) {
  return {x.size(0), channels, (x.size(2) - 1) / stride + 1, (x.size(3) - 1) / stride + 1};
}

VTX_INLINE at::Tensor empty_images(at::IntArrayRef sizes, const at::Tensor& like) {
  return at::empty(sizes, like.options(), at::MemoryFormat::ChannelsLast);
}

// [groups, out / groups, in / groups, side, side]; oneDNN's fast kernels for one group want no such
// dimension.
VTX_INLINE at::Tensor by_group(const at::Tensor& weight, std::int64_t groups) {
  return groups == 1 ? weight : weight.unflatten(0, {groups, -1});
}

VTX_INLINE dnnl::convolution_forward::primitive_desc describe_convolution(const at::Tensor& x,
                                                                          const at::Tensor& weight,
                                                                          const ConvolutionOptions& options) {
  using Tag = dnnl::memory::format_tag;
  dnnl::post_ops steps;
  if (options.residual.defined()) steps.append_sum();
  if (options.relu) steps.append_eltwise(dnnl::algorithm::eltwise_relu, 0, 0);
  dnnl::primitive_attr attributes;
  attributes.set_post_ops(steps);
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);  // threads share the kernel
  const auto dtype = x.scalar_type();
  const dnnl::memory::dims padding(2, weight.size(2) / 2);
  return {image_stream().get_engine(),
          dnnl::prop_kind::forward_inference,
          dnnl::algorithm::convolution_direct,
          described(x.sizes(), dtype),
          described(by_group(weight, options.groups).sizes(), dtype, Tag::any),
          described(weight.size(0), at::kFloat, Tag::a),
          described(strided_sizes(x, weight.size(0), options.stride), dtype),
          {options.stride, options.stride},
          padding,
          padding,
          attributes};
}

VTX_INLINE dnnl::memory pack_filters(const at::Tensor& weight, const dnnl::memory::desc& layout) {
  using Tag = dnnl::memory::format_tag;
  const at::Tensor source = weight.contiguous();
  auto from =
      bound(described(source.sizes(), at::kFloat, source.dim() == 4 ? Tag::oihw : Tag::goihw), source);
  dnnl::memory to(layout, image_stream().get_engine());
  dnnl::reorder(from, to).execute(image_stream(), from, to);
  image_stream().wait();
  return to;
}

VTX_INLINE at::Tensor tuned_convolution(const at::Tensor& x, const at::Tensor& bias,
                                        const PackedConvolution::Plan& plan, const at::Tensor& residual) {
  const auto& description = plan.description;
  const auto sizes = description.dst_desc().get_dims();
  const at::Tensor in = x.contiguous(at::MemoryFormat::ChannelsLast), shift = bias.contiguous();
  at::Tensor out =
      residual.defined() ? residual.contiguous(at::MemoryFormat::ChannelsLast) : empty_images(sizes, x);
  TORCH_CHECK(out.sizes() == at::IntArrayRef(sizes) && out.dtype() == x.dtype() && shift.numel() == sizes[1],
              "the residual or the bias does not fit a convolution that gives ", at::IntArrayRef(sizes));
  const at::Tensor scratch =
      at::empty({static_cast<std::int64_t>(description.scratchpad_desc().get_size())}, at::kByte);
  plan.kernel.execute(image_stream(), {{DNNL_ARG_SRC, bound(description.src_desc(), in)},
                                       {DNNL_ARG_WEIGHTS, plan.weight},
                                       {DNNL_ARG_BIAS, bound(description.bias_desc(), shift)},
                                       {DNNL_ARG_DST, bound(description.dst_desc(), out)},
                                       {DNNL_ARG_SCRATCHPAD, bound(description.scratchpad_desc(), scratch)}});
  image_stream().wait();
  return out;
}

// ATen's also finds where each maximum was.
VTX_INLINE at::Tensor tuned_max_pool(const at::Tensor& x) {
  const at::Tensor in = x.contiguous(at::MemoryFormat::ChannelsLast);
  at::Tensor out = empty_images(strided_sizes(x, x.size(1), 2), x);
  const auto from = described(in.sizes(), x.scalar_type()), to = described(out.sizes(), x.scalar_type());
  const dnnl::pooling_forward kernel({image_stream().get_engine(),
                                      dnnl::prop_kind::forward_inference,
                                      dnnl::algorithm::pooling_max,
                                      from,
                                      to,
                                      /*strides=*/{2, 2},
                                      /*kernel=*/{3, 3},
                                      /*dilation=*/{0, 0},
                                      {1, 1},
                                      {1, 1}});
  kernel.execute(image_stream(), {{DNNL_ARG_SRC, bound(from, in)}, {DNNL_ARG_DST, bound(to, out)}});
  image_stream().wait();
  return out;
}

}  // namespace detail

VTX_INLINE std::shared_ptr<const PackedConvolution::Plan> PackedConvolution::get(
    const at::Tensor& x, const at::Tensor& weight, const ConvolutionOptions& options) {
  constexpr std::size_t most_plans = 64;
  const std::int64_t version = weight.is_inference() ? 0 : weight._version();
  const std::scoped_lock lock(mutex_);
  if (!plans_ || plans_->source.const_data_ptr() != weight.const_data_ptr() || plans_->version != version ||
      plans_->by_use.size() > most_plans) {
    plans_ = std::make_shared<Plans>(weight.detach(), version);
  }
  auto& plan =
      plans_->by_use[{x.size(0), x.size(1), x.size(2), x.size(3), x.element_size(), options.stride,
                      options.relu ? 1 : 0, options.residual.defined() ? 1 : 0, at::get_num_threads()}];
  if (plan) return plan;

  const auto description = detail::describe_convolution(x, weight, options);
  const auto others = plans_->by_use | std::views::values;
  const auto alike = std::ranges::find_if(others, [&](const auto& other) {
    return other && other->weight.get_desc() == description.weights_desc();
  });
  plan = std::make_shared<const Plan>(
      description, dnnl::convolution_forward(description),
      alike != others.end()
          ? (*alike)->weight
          : detail::pack_filters(detail::by_group(weight, options.groups), description.weights_desc()));
  return plan;
}

#endif

VTX_INLINE at::Tensor convolution(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias,
                                  [[maybe_unused]] PackedConvolution& packed,
                                  const ConvolutionOptions& options) {
#ifdef VTX_WITH_KERNELS
  if (is_tunable(x) && onednn::supports(x.scalar_type()) &&
      !needs_gradient(x, weight, bias, options.residual)) {
    return detail::tuned_convolution(x, bias, *packed.get(x, weight, options), options.residual);
  }
#endif
  return plain::convolution(x, weight, bias, options);
}

VTX_INLINE at::Tensor max_pool(const at::Tensor& x) {
#ifdef VTX_WITH_KERNELS
  if (is_tunable(x) && onednn::supports(x.scalar_type()) && !needs_gradient(x))
    return detail::tuned_max_pool(x);
#endif
  return plain::max_pool(x);
}

}  // namespace vtx::kernels
