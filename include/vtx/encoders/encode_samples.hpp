#pragma once

#include <span>

#include <vtx/data/sample.hpp>
#include <vtx/encoders/encode_clips.hpp>
#include <vtx/encoders/imported_tower.hpp>

namespace vtx {

/// `encode_clips` for a dataset's samples. Imported features are found by id, and no video is opened.
inline Ragged encode_samples(const VisualTower& tower, std::span<const Sample> samples,
                             const FrameSource& source, Problems& problems) {
  if (const auto* imported = dynamic_cast<const ImportedTower*>(&tower))
    return imported->read(samples, source.sampling.max_frames, problems);
  return encode_clips(tower, clips_of(samples), source, problems);
}

}  // namespace vtx
