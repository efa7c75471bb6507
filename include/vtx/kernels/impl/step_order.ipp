#include <algorithm>
#include <functional>
#include <numeric>

#include <vtx/kernels/step_order.hpp>

namespace vtx {

VTX_INLINE StepOrder::StepOrder(const Ragged& given) : sequences(given.size()), sizes(given.longest()) {
  std::ranges::iota(sequences, 0);
  std::ranges::stable_sort(sequences, std::greater(), [&](std::int64_t i) { return given.length(i); });
  std::vector<std::int64_t> sources, places(given.offsets.back()), last_places(given.size());
  for (std::int64_t step = 0; step < std::ssize(sizes); ++step) {
    for (const std::int64_t sequence : sequences) {
      if (given.length(sequence) <= step) break;
      last_places[sequence] = places[given.offsets[sequence] + step] = std::ssize(sources);
      sources.push_back(given.offsets[sequence] + step);
      ++sizes[step];
    }
  }
  sources_ = index_tensor(sources, given.rows);
  places_ = index_tensor(places, given.rows);
  last_places_ = index_tensor(last_places, given.rows);
}

VTX_INLINE at::Tensor StepOrder::sorted(const at::Tensor& rows) const {
  return rows.index_select(0, index_tensor(sequences, rows));
}

VTX_INLINE std::vector<at::Tensor> StepOrder::split(const at::Tensor& arranged) const {
  return arranged.defined() ? arranged.split_with_sizes(sizes) : std::vector<at::Tensor>(sizes.size());
}

}  // namespace vtx
