#pragma once

#include <vtx/kernels/ragged.hpp>
#include <vtx/nn/head_part.hpp>

namespace vtx {

/// Lets a clip's frames see each other. The clip's vector is the mean of the normalised outputs.
class TemporalEncoder : public Module {
 public:
  /// From and to fp32 sequences [frames, width], one a clip, none empty or padded. It must leave `frames`
  /// unchanged. Products read `dtype`.
  virtual Ragged forward(const Ragged& frames, at::ScalarType dtype) const = 0;
};

template <class T>
concept TemporalPolicy = HeadPart<T, TemporalEncoder>;

}  // namespace vtx
