#pragma once

#include <memory>

#include <vtx/kernels/runtime.hpp>
#include <vtx/models/captioner.hpp>

namespace vtx {

/// Opens what Captioner::save wrote. It needs no dataset.
std::shared_ptr<Captioner> load_captioner(const Path& folder, Runtime runtime);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/models/impl/saved_captioner.ipp>
#endif
