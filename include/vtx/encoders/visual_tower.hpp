#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include <vtx/encoders/classifier.hpp>
#include <vtx/encoders/tower.hpp>
#include <vtx/media/resize.hpp>

namespace vtx {

struct Preprocessing {
  Resize resize;
  std::array<float, 3> mean, deviation;  ///< of red, green and blue on a scale of 0 to 1
};

inline constexpr std::array imagenet_mean{0.485F, 0.456F, 0.406F}, imagenet_deviation{0.229F, 0.224F, 0.225F};
inline constexpr int max_tower_side = 2048;

/// The checkpoint's image processor settings. What it leaves unstated comes from its family's `defaults`.
Preprocessing read_preprocessing(TowerSource& source, Preprocessing defaults);
/// The same for settings that were read already.
Preprocessing parse_preprocessing(const Json& settings, Preprocessing defaults);
Json read_image_processor(TowerSource& source);

/// Turns each frame into one vector or, if it reads whole clips, each clip.
class VisualTower : public Tower {
 public:
  Preprocessing preprocessing{};
  /// How many frames to encode at once for the activations to stay in the processor's cache.
  std::int64_t batch_frames = 4;
  /// If not 0, the tower reads exactly this many frames, spread evenly over a clip, for one vector.
  std::int64_t clip_frames = 0;
  /// Null if the checkpoint has none.
  std::shared_ptr<const Classifier> classifier;

  bool reads_whole_clips() const { return clip_frames > 0; }

  /// From uint8 [frames, size, size, 3], resized as `preprocessing` says, to fp32 [frames, output_width], or
  /// [1, output_width] from a whole clip.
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
