#pragma once

#include <functional>
#include <string>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/core/error.hpp>
#include <vtx/core/json.hpp>
#include <vtx/data/dataset.hpp>

namespace vtx {

/// Throws if a clip is unsound.
using ClipCheck = std::function<void(const Clip&)>;

/// Decodes a frame of every second, and the last.
void check_every_second(const Clip& clip);

/// Loads the dataset and checks its clips in parallel. Whatever
/// is wrong goes to `problems`, in an order that does not depend on the threads; only sound clips remain,
/// though the checksum is that from before decoding.
Dataset check_dataset(const DatasetOptions& options, Problems& problems,
                      const ClipCheck& check = check_every_second);

/// The name, language and checksum, and a table of each split's clips and captions.
std::string describe_dataset(const Dataset& dataset);

/// The same, with the totals and `missing_videos`.
JsonObject dataset_summary(const Dataset& dataset);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/data/impl/check.ipp>
#endif
