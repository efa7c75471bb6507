#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <vector>

#include <ATen/Functions.h>
#include <ATen/TensorOperators.h>

#include <vtx/kernels/product.hpp>
#include <vtx/nn/token_bag.hpp>

namespace vtx {
namespace detail {

VTX_INLINE std::span<const std::int64_t> int64_values(const at::Tensor& contiguous) {
  return {contiguous.const_data_ptr<std::int64_t>(), static_cast<std::size_t>(contiguous.numel())};
}

// BᵀWB for sparse B, whose rows hold a dozen entries each.
VTX_INLINE at::Tensor bag_gram(const at::Tensor& bags, const at::Tensor& weights) {
  at::Tensor gram = at::zeros({bags.size(1), bags.size(1)});
  const at::Tensor indices = bags.indices(), entries = bags.values();
  const auto place = indices.accessor<std::int64_t, 2>();
  const auto value = entries.accessor<float, 1>(), weight = weights.accessor<float, 1>();
  auto sums = gram.accessor<float, 2>();
  for (std::int64_t first = 0, last = 0; first < value.size(0); first = last) {
    const std::int64_t row = place[0][first];
    while (last < value.size(0) && place[0][last] == row) ++last;
    for (std::int64_t i = first; i < last; ++i) {
      for (std::int64_t j = first; j < last; ++j)
        sums[place[1][i]][place[1][j]] += weight[row] * value[i] * value[j];
    }
  }
  return gram;
}

}  // namespace detail

VTX_INLINE TokenBag TokenBag::fit(const Ragged& texts, const at::Tensor& documents, std::int64_t most) {
  const at::Tensor all_tokens = texts.rows.cpu().contiguous(), all_documents = documents.contiguous();
  const auto tokens = detail::int64_values(all_tokens), document = detail::int64_values(all_documents);
  std::map<std::int64_t, std::set<std::int64_t>> found_in;
  for (std::int64_t text = 0; text < texts.size(); ++text) {
    for (const std::int64_t token : tokens.subspan(texts.offsets[text], texts.length(text)))
      found_in[token].insert(document[text]);
  }
  const auto total = std::ssize(std::set(document.begin(), document.end()));
  const auto frequency = [&](std::int64_t token) { return std::ssize(found_in[token]); };

  std::vector<std::int64_t> kept;
  for (const auto& [token, where] : found_in) {
    if (where.size() >= 3 && std::ssize(where) < total) kept.push_back(token);
  }
  std::ranges::stable_sort(kept, std::greater(), frequency);
  kept.resize(std::min(most, std::ssize(kept)));
  std::ranges::sort(kept);
  std::vector<double> rarity;
  rarity.reserve(kept.size());
  for (const std::int64_t token : kept)
    rarity.push_back(std::log(static_cast<double>(total) / static_cast<double>(frequency(token))));
  return {at::tensor(kept, at::kLong), at::tensor(rarity).to(at::kFloat)};
}

VTX_INLINE at::Tensor TokenBag::operator()(const Ragged& texts) const {
  const at::Tensor tokens = texts.rows.cpu(), known = at::isin(tokens, ids);
  const at::Tensor places = at::stack(
      {texts.owners().cpu().masked_select(known), at::searchsorted(ids, tokens.masked_select(known))});
  // Coalescing sorts the places and merges a token's repeats.
  const at::Tensor distinct =
      at::sparse_coo_tensor(places, at::ones({places.size(1)}), {texts.size(), size()}).coalesce().indices();
  const at::Tensor values = rarity.index_select(0, distinct[1]);
  const at::Tensor lengths = at::zeros({texts.size()}).index_add_(0, distinct[0], values.square()).sqrt_();
  return at::sparse_coo_tensor(distinct, values / lengths.index_select(0, distinct[0]),
                               {texts.size(), size()})
      .coalesce();
}

VTX_INLINE at::Tensor TextFeatures::through(const AffineMap& map) const {
  const auto rows = map.weight.split_with_sizes({vectors.size(1), bags.size(1)});
  return at::addmm(at::addmm(map.bias, vectors, rows[0]), bags, rows[1]);
}

VTX_INLINE AffineMap regress(const TextFeatures& texts, const at::Tensor& targets, const at::Tensor& weights,
                             double ridge) {
  // Centring would fill the bags, so their mean is taken out of the sums instead.
  const at::Tensor column = weights.unsqueeze(1), total = weights.sum(),
                   bags_by_token = texts.bags.t().coalesce();
  const at::Tensor vector_mean = weights.matmul(texts.vectors) / total,
                   bag_mean = at::mm(bags_by_token, column).squeeze(1) / total,
                   target_mean = weights.matmul(targets) / total;
  const at::Tensor vectors = texts.vectors - vector_mean;
  const auto against = [&](const at::Tensor& centred) {
    const at::Tensor weighted = centred * column;
    return at::cat({kernels::matmul(vectors.t(), weighted), at::mm(bags_by_token, weighted)});
  };

  const at::Tensor left = against(vectors);
  const at::Tensor corner = detail::bag_gram(texts.bags, weights).sub_(total * at::outer(bag_mean, bag_mean));
  const at::Tensor gram = at::cat({left, at::cat({left.slice(0, vectors.size(1)).t(), corner})}, 1);
  gram.diagonal().add_(ridge);
  const at::Tensor weight = at::cholesky_solve(against(targets - target_mean), at::linalg_cholesky(gram));
  return {weight.contiguous(), target_mean - at::cat({vector_mean, bag_mean}).matmul(weight)};
}

}  // namespace vtx
