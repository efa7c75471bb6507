#include <vector>

#include <ATen/ATen.h>

#include <vtx/cluster/collectives.hpp>
#include <vtx/cluster/gradients.hpp>

namespace vtx {
namespace detail {

VTX_INLINE void average_bucket(const std::vector<at::Tensor>& gradients) {
  if (gradients.empty()) return;
  std::vector<at::Tensor> pieces;
  pieces.reserve(gradients.size());
  for (const at::Tensor& gradient : gradients) pieces.push_back(gradient.flatten().to(at::kFloat));
  const at::Tensor bucket = pieces.size() == 1 ? pieces[0].contiguous() : at::cat(pieces);
  add_up_ranks(bucket.div_(rank_count()));
  for (std::int64_t first = 0; const at::Tensor& gradient : gradients) {
    gradient.copy_(bucket.narrow(0, first, gradient.numel()).view(gradient.sizes()));
    first += gradient.numel();
  }
}

VTX_INLINE at::Tensor average_used_rows(const at::Tensor& parameter) {
  at::Tensor values = parameter.slice(0, 0, 0), rows = at::empty({0}, parameter.options().dtype(at::kLong));
  if (parameter.grad().defined()) {
    const at::Tensor distinct = parameter.grad().coalesce();
    rows = distinct.indices()[0];
    values = distinct.values();
  }
  rows = gather_rows(rows);
  return at::sparse_coo_tensor(rows.unsqueeze(0), gather_rows(values) / rank_count(), parameter.sizes());
}

}  // namespace detail

VTX_INLINE void average_gradients(const TensorMap& parameters, std::size_t bucket_bytes) {
  if (rank_count() == 1) return;
  const at::NoGradGuard no_gradients;
  // For each parameter: the ranks with a gradient, and those of them that cannot send it by rows.
  const at::Tensor census = at::zeros({std::ssize(parameters), 2});
  auto counts = census.accessor<float, 2>();
  for (std::int64_t i = 0; const auto& [name, parameter] : parameters) {
    const at::Tensor& gradient = parameter.grad();
    counts[i][0] = gradient.defined() ? 1 : 0;
    counts[i++][1] = gradient.defined() && (!gradient.is_sparse() || gradient.sparse_dim() != 1) ? 1 : 0;
  }
  add_up_ranks(census);

  std::vector<at::Tensor> bucket;
  std::size_t bytes = 0;
  for (std::int64_t i = 0; const auto& [name, parameter] : parameters) {
    const bool any = counts[i][0] > 0, dense = counts[i++][1] > 0;
    at::Tensor& gradient = parameter.mutable_grad();
    if (any && !dense) gradient = detail::average_used_rows(parameter);
    if (!dense) continue;
    if (!gradient.defined()) gradient = at::zeros_like(parameter);
    if (gradient.is_sparse()) gradient = gradient.to_dense();
    if (bytes + gradient.nbytes() > bucket_bytes) {
      detail::average_bucket(bucket);
      bucket.clear();
      bytes = 0;
    }
    bucket.push_back(gradient);
    bytes += gradient.nbytes();
  }
  detail::average_bucket(bucket);
}

}  // namespace vtx
