#pragma once

#include <memory>

#include <vtx/kernels/runtime.hpp>
#include <vtx/models/captioner.hpp>

namespace vtx {

inline constexpr int max_beams = 64, max_caption_tokens = 512;

/// Opens what Captioner::save wrote. It needs no dataset.
std::shared_ptr<Captioner> load_captioner(const Path& folder, Runtime runtime);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/models/impl/saved_captioner.ipp>
#endif
