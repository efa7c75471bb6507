#include <span>
#include <string>
#include <utility>
#include <vector>

#include <ATen/ATen.h>
#include <torch/csrc/autograd/custom_function.h>

#include <vtx/cluster/collectives.hpp>
#include <vtx/cluster/mpi.hpp>
#include <vtx/cluster/nccl.hpp>
#include <vtx/core/json.hpp>

namespace vtx {
namespace detail {

template <class Change>
void change_on_host(const at::Tensor& tensor, Change change) {
  const at::Tensor values = tensor.detach(), host = values.cpu().contiguous();
  change(host);
  if (!host.is_same(values)) values.copy_(host);
}

// These two do not ask the thread for its rank, as a GPU's backward pass has a thread of its own.
VTX_INLINE void sum_tensor(const at::Tensor& values) {
  if (values.is_cuda() && nccl::sum(values)) return;
  change_on_host(values,
                 [](const at::Tensor& host) { mpi::sum(std::span(host.data_ptr<float>(), host.numel())); });
}

VTX_INLINE void complete_tensor(const at::Tensor& all, std::span<const std::int64_t> starts) {
  if (starts.back() != all.size(0))
    throw Error("the ranks hold {} rows of a tensor that has {}", starts.back(), all.size(0));
  if (all.numel() == 0 || (all.is_cuda() && nccl::complete(all, starts))) return;
  change_on_host(all, [&](const at::Tensor& host) {
    mpi::complete(host.data_ptr(), host.nbytes() / host.size(0), starts);
  });
}

struct GatheredRows : torch::autograd::Function<GatheredRows> {
  static at::Tensor forward(torch::autograd::AutogradContext* context, const at::Tensor& own) {
    const auto starts = mpi::starts_of(own.size(0));
    auto shape = own.sizes().vec();
    shape[0] = starts.back();
    at::Tensor all = own.new_empty(shape);
    all.narrow(0, starts[this_rank()], own.size(0)).copy_(own);
    complete_tensor(all, starts);
    context->saved_data["first"] = starts[this_rank()];
    context->saved_data["count"] = own.size(0);
    return all;
  }

  static torch::autograd::variable_list backward(torch::autograd::AutogradContext* context,
                                                 const torch::autograd::variable_list& gradients) {
    const at::Tensor sums =
        gradients[0].to(at::kFloat, /*non_blocking=*/false, /*copy=*/true, at::MemoryFormat::Contiguous);
    sum_tensor(sums);
    return {sums.narrow(0, context->saved_data["first"].toInt(), context->saved_data["count"].toInt())};
  }
};

struct TensorOutline {
  std::string name;
  int dtype = 0;
  std::vector<std::int64_t> shape;
};

}  // namespace detail

VTX_INLINE void add_up_ranks(const at::Tensor& values) {
  if (rank_count() > 1) detail::sum_tensor(values);
}

VTX_INLINE void complete_rows(const at::Tensor& all, std::int64_t own_count) {
  if (rank_count() > 1) detail::complete_tensor(all, mpi::starts_of(own_count));
}

VTX_INLINE at::Tensor gather_rows(const at::Tensor& own) {
  return rank_count() == 1 ? own : detail::GatheredRows::apply(own);
}

VTX_INLINE Ragged gather_rows(const Ragged& own) {
  if (rank_count() == 1) return own;
  const at::Tensor ends = gather_rows(at::tensor(own.offsets).diff()).cumsum(0);
  Ragged all{gather_rows(own.rows)};
  const auto* first = ends.const_data_ptr<std::int64_t>();
  all.offsets.insert(all.offsets.end(), first, first + ends.numel());
  return all;
}

VTX_INLINE void copy_from_first_rank(const at::Tensor& values) {
  if (rank_count() == 1) return;
  detail::change_on_host(values, [](const at::Tensor& host) {
    mpi::broadcast({static_cast<std::byte*>(host.data_ptr()), host.nbytes()});
  });
}

VTX_INLINE TensorFile file_of_first_rank(TensorFile file) {
  if (rank_count() == 1) return file;
  const auto describe = [&] {
    std::vector<detail::TensorOutline> outlines;
    for (const auto& [name, tensor] : file.tensors)
      outlines.push_back({name, static_cast<int>(tensor.scalar_type()), tensor.sizes().vec()});
    return format_json(JsonObject{{"metadata", to_json(file.metadata)}, {"tensors", to_json(outlines)}});
  };
  const Json outline = parse_json(from_first_rank(describe), "the first rank");
  if (!is_first_rank()) {
    file = {.metadata = member<decltype(file.metadata)>(outline, "metadata")};
    for (const auto& [name, dtype, shape] : member<std::vector<detail::TensorOutline>>(outline, "tensors"))
      file.tensors[name] = at::empty(shape, static_cast<at::ScalarType>(dtype));
  }
  for (const auto& [name, tensor] : file.tensors) copy_from_first_rank(tensor);
  return file;
}

}  // namespace vtx
