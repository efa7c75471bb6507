#pragma once

#include <vtx/encoders/text_tower.hpp>
#include <vtx/encoders/visual_tower.hpp>

namespace vtx {

/// Writes a tower's present weights, in fp32 and under Transformers' names, with its configuration and its
/// preprocessing or tokeniser. Transformers and vtx both load the folder. Serves ViT, DINOv2, either half of
/// CLIP and the BERT family, and throws for any other.
///
/// Returns what Transformers' files cannot say about how the tower is used.
JsonObject export_tower(const VisualTower& tower, const Path& folder);
JsonObject export_tower(const TextTower& tower, const Path& folder);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/encoders/impl/export_tower.ipp>
#endif
