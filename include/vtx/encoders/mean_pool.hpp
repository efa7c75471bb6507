#pragma once

#include <vtx/encoders/temporal.hpp>

namespace vtx {

/// No temporal model: CLIP4Clip's meanP.
class MeanPool : public TemporalEncoder {
 public:
  static constexpr std::string_view kind = "mean";
  explicit MeanPool(const HeadShape& /*shape*/) {}

  Ragged forward(const Ragged& frames, at::ScalarType /*dtype*/) const override { return frames; }
};

static_assert(TemporalPolicy<MeanPool>);

}  // namespace vtx
