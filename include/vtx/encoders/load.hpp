#pragma once

#include <memory>

#include <vtx/encoders/text_tower.hpp>
#include <vtx/encoders/visual_tower.hpp>

namespace vtx {

/// Any supported checkpoint, by the model type in its config.json. Errors name the checkpoint and the cause.
std::shared_ptr<VisualTower> load_visual_tower(const Repository& repository, Runtime runtime);
std::shared_ptr<TextTower> load_text_tower(const Repository& repository, Runtime runtime);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/encoders/impl/load.ipp>
#endif
