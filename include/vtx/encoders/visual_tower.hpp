#pragma once

#include <array>
#include <cstdint>

#include <vtx/encoders/tower.hpp>
#include <vtx/media/resize.hpp>

namespace vtx {

struct Preprocessing {
  Resize resize;
  std::array<float, 3> mean, deviation;  ///< of red, green and blue on a scale of 0 to 1
};

/// The checkpoint's image processor settings. What it leaves unstated comes from its family's `defaults`.
Preprocessing read_preprocessing(TowerSource& source, Preprocessing defaults);

/// Turns each frame into one vector.
class VisualTower : public Tower {
 public:
  Preprocessing preprocessing{};
  /// How many frames to encode at once for the activations to stay in the processor's cache.
  std::int64_t batch_frames = 4;

  /// From uint8 [frames, size, size, 3], resized as `preprocessing` says, to fp32 [frames, output_width].
  virtual at::Tensor forward(const at::Tensor& pixels) const = 0;

 protected:
  /// fp32 in the same layout, whose last dimension is a whole number of pixels.
  at::Tensor normalise(const at::Tensor& pixels) const;
  TensorMap probe() const override;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/encoders/impl/visual_tower.ipp>
#endif
