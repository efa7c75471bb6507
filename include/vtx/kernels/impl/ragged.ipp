#include <algorithm>

#include <ATen/ATen.h>

#include <vtx/kernels/device.hpp>
#include <vtx/kernels/ragged.hpp>

namespace vtx {
namespace detail {

// int64 [rows]: `index(sequence, position)` of each row.
template <class Index>
at::Tensor index_rows(const Ragged& ragged, Index index) {
  std::vector<std::int64_t> indices;
  indices.reserve(ragged.offsets.back());
  for (std::int64_t sequence = 0; sequence < ragged.size(); ++sequence) {
    for (std::int64_t position = 0; position < ragged.length(sequence); ++position) {
      indices.push_back(index(sequence, position));
    }
  }
  return index_tensor(indices, ragged.rows);
}

VTX_INLINE at::Tensor padded_slots(const Ragged& ragged) {
  return index_rows(ragged, [longest = ragged.longest()](auto sequence, auto position) {
    return sequence * longest + position;
  });
}

VTX_INLINE at::Tensor lengths_of(const Ragged& ragged) {
  return index_tensor(ragged.offsets, ragged.rows).diff();
}

VTX_INLINE at::Tensor zero_rows(const at::Tensor& like, std::int64_t count) {
  auto sizes = like.sizes().vec();
  sizes[0] = count;
  return like.new_zeros(sizes);
}

}  // namespace detail

VTX_INLINE at::Tensor index_tensor(std::span<const std::int64_t> indices, const at::Tensor& like) {
  return upload(at::tensor(at::IntArrayRef(indices.data(), indices.size()), at::kLong), like.device());
}

VTX_INLINE Ragged Ragged::of_equal(const at::Tensor& sequences) {
  Ragged result{sequences.flatten(0, 1)};
  for (std::int64_t i = 1; i <= sequences.size(0); ++i) result.offsets.push_back(i * sequences.size(1));
  return result;
}

VTX_INLINE Ragged Ragged::of(std::span<const at::Tensor> sequences) {
  Ragged result{at::cat(at::TensorList(sequences.data(), sequences.size()))};
  for (const auto& sequence : sequences) result.offsets.push_back(result.offsets.back() + sequence.size(0));
  return result;
}

VTX_INLINE Ragged Ragged::on(c10::Device device) const { return with(upload(rows, device)); }

VTX_INLINE std::int64_t Ragged::longest() const {
  std::int64_t most = 0;
  for (std::int64_t i = 0; i < size(); ++i) most = std::max(most, length(i));
  return most;
}

VTX_INLINE Ragged Ragged::slice(std::int64_t first, std::int64_t last) const {
  Ragged result{rows.slice(0, offsets[first], offsets[last])};
  for (std::int64_t i = first + 1; i <= last; ++i) result.offsets.push_back(offsets[i] - offsets[first]);
  return result;
}

VTX_INLINE Ragged Ragged::select(std::span<const std::int64_t> sequences) const {
  Ragged result{rows};
  for (const std::int64_t i : sequences) result.offsets.push_back(result.offsets.back() + length(i));
  result.rows = rows.index_select(
      0, detail::index_rows(result, [&](auto i, auto position) { return offsets[sequences[i]] + position; }));
  return result;
}

VTX_INLINE at::Tensor Ragged::owners() const {
  return detail::index_rows(*this, [](auto sequence, auto /*position*/) { return sequence; });
}

VTX_INLINE at::Tensor Ragged::positions() const {
  return detail::index_rows(*this, [](auto /*sequence*/, auto position) { return position; });
}

VTX_INLINE at::Tensor Ragged::first_rows() const {
  return rows.index_select(0, index_tensor(std::span(offsets).first(size()), rows));
}

VTX_INLINE at::Tensor Ragged::means() const {
  // On a GPU index_add sums in an order that changes from run to run, and cache keys cover towers' outputs.
  const at::Tensor sums =
      rows.is_cpu() ? detail::zero_rows(rows, size()).index_add(0, owners(), rows) : padded().sum(1);
  return sums / detail::lengths_of(*this).unsqueeze(1);
}

VTX_INLINE at::Tensor Ragged::padded() const {
  const std::int64_t slots = size() * longest();
  const at::Tensor flat =
      slots == rows.size(0) ? rows
                            : detail::zero_rows(rows, slots).index_copy(0, detail::padded_slots(*this), rows);
  return flat.unflatten(0, {size(), longest()});
}

VTX_INLINE at::Tensor Ragged::mask() const {
  return at::arange(longest(), rows.options().dtype(at::kLong)) < detail::lengths_of(*this).unsqueeze(1);
}

VTX_INLINE at::Tensor Ragged::unpad(const at::Tensor& padded_rows) const {
  const at::Tensor flat = padded_rows.flatten(0, 1);
  return flat.size(0) == offsets.back() ? flat : flat.index_select(0, detail::padded_slots(*this));
}

}  // namespace vtx
