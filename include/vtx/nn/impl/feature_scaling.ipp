#include <vtx/nn/feature_scaling.hpp>

namespace vtx {

VTX_INLINE FeatureScaling::FeatureScaling(std::int64_t width)
    : offset_(register_buffer("offset", at::zeros({width}))),
      scale_(register_buffer("scale", at::ones({width}))) {}

VTX_INLINE void FeatureScaling::fit(const at::Tensor& examples, Scaling scaling) {
  const at::Tensor lowest = examples.amin(0), range = examples.amax(0) - lowest;
  const bool standard = scaling == Scaling::standard;
  const at::Tensor offset = standard ? examples.mean(0) : lowest;
  offset_.copy_(offset);
  const at::Tensor spread = standard ? (examples - offset).square().mean(0).sqrt() : range;
  // The floor keeps a dimension that hardly varies from being blown up into noise.
  scale_.copy_(at::where(range > 0, spread.maximum(0.01 * spread.median()).reciprocal(), 0));
}

}  // namespace vtx
