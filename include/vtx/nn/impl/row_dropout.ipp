#include <ATen/ATen.h>

#include <vtx/nn/row_dropout.hpp>

namespace vtx {

VTX_INLINE RowDropout RowDropout::fork(std::string_view place, double share) const {
  const std::uint64_t number = Random{0}.fork(place).next();
  RowDropout own{rate * share, keys};
  for (Random& key : own.keys) key = key.fork(number);
  return own;
}

VTX_INLINE RowDropout RowDropout::over(const Ragged& sequences) const {
  RowDropout rows{rate};
  for (std::int64_t sequence = 0; sequence < std::ssize(keys); ++sequence) {
    for (std::int64_t row = 0; row < sequences.length(sequence); ++row)
      rows.keys.push_back(keys[sequence].fork(row));
  }
  return rows;
}

VTX_INLINE RowDropout RowDropout::over(const StepOrder& steps) const {
  RowDropout rows{rate};
  for (std::size_t step = 0; step < steps.sizes.size() && !keys.empty(); ++step) {
    for (const std::int64_t sequence : std::span(steps.sequences).first(steps.sizes[step]))
      rows.keys.push_back(keys[sequence].fork(step));
  }
  return rows;
}

VTX_INLINE at::Tensor RowDropout::mask(std::int64_t width, c10::Device device) const {
  return KeyedDropout{rate, keys}.masks({width}, device).front();
}

VTX_INLINE at::Tensor RowDropout::operator()(const at::Tensor& x) const {
  return masked(x, mask(x.size(1), x.device()));
}

}  // namespace vtx
