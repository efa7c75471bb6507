#pragma once

#include <optional>
#include <span>

#include <vtx/core/config.hpp>
#include <vtx/data/dataset.hpp>

namespace vtx {

/// `base` with the training clips of `training` added, and the test clips of `test` in place of its own. An
/// id that is taken gains its dataset's name. A clip that then lies in two splits is a problem. It is known
/// by its file or a copy of it, with overlapping times, or by its id if that is MSVD's or comes with the same
/// caption.
Dataset combine_datasets(Dataset base, std::span<const Dataset> training, const std::optional<Dataset>& test,
                         Problems& problems);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/data/impl/combine.ipp>
#endif
