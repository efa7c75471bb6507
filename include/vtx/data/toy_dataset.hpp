#pragma once

#include <vtx/core/config.hpp>
#include <vtx/io/files.hpp>

namespace vtx {

/// Generates a small dataset in `folder`, unless it is there already, and returns `folder`: 160 clips of
/// moving shapes in videos/, five captions each in captions.id.txt and captions.en.txt, and
/// {train,val,test}_list.txt with 105, 20 and 35 clips. Each clip is its own combination of shape, colour,
/// number and background, all visible in any one frame. A folder that holds anything else is refused.
Path write_toy_dataset(const Path& folder);

/// The same with one of eight sounds, which the captions name, in place of the number and the background. So
/// eight clips show each shape and colour, and only their sound tells them apart.
Path write_toy_dataset_with_sound(const Path& folder);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/data/impl/toy_dataset.ipp>
#endif
