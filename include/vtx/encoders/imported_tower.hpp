#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include <vtx/data/sample.hpp>
#include <vtx/encoders/imported_features.hpp>
#include <vtx/encoders/visual_tower.hpp>
#include <vtx/kernels/ragged.hpp>

namespace vtx {

/// Features that were computed elsewhere, in a visual tower's place. It has no weights and reads no pixels.
class ImportedTower : public VisualTower {
 public:
  /// `path` is in any form that ImportedFeatures reads.
  ImportedTower(const Path& path, Runtime chosen);

  /// One sequence a sample, found by its id and thinned evenly to `max_frames`. A clip without usable
  /// features goes to `problems`, and its sequence is empty.
  Ragged read(std::span<const Sample> samples, int max_frames, Problems& problems) const;

  /// Throws.
  at::Tensor forward(const at::Tensor& pixels) const override;

 protected:
  TensorMap probe() const override { return {}; }

 private:
  ImportedFeatures features_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/encoders/impl/imported_tower.ipp>
#endif
