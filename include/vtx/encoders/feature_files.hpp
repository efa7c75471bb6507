#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include <ATen/core/Tensor.h>

#include <vtx/core/config.hpp>
#include <vtx/io/files.hpp>

namespace vtx::detail {

/// A compressed dataset can claim any size. This is an hour of 4096-wide features at 9 frames a second.
inline constexpr std::int64_t max_hdf5_values_per_clip = 1 << 27;

/// Named arrays, whichever way they are stored.
struct FeatureFile {
  struct Entry {
    std::string name;
    std::string place;  ///< for messages: the file, and where in it
  };
  std::vector<Entry> entries;
  /// An entry's fp32 array as it is stored. Errors name its place.
  std::function<at::Tensor(std::size_t)> load;
};

/// A folder, a .npy file or an HDF5 file.
FeatureFile open_feature_file(const Path& path);
FeatureFile open_hdf5_features(const Path& path);

}  // namespace vtx::detail

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/encoders/impl/feature_files.ipp>
#include <vtx/encoders/impl/hdf5_features.ipp>
#endif
