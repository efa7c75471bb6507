#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <vtx/encoders/video_features.hpp>

namespace vtx {

/// fp32 on the CPU, one row a clip.
struct SourceFeatures {
  std::vector<at::Tensor> blocks;  ///< one for each source, of unit length; zero for a clip that was not read
  at::Tensor classes;              ///< every source's class probabilities, side by side

  at::Tensor joined() const;
  /// bool [clips]: whether every source could read the clip.
  at::Tensor complete() const;
};

/// Several VideoFeatures that are kept apart, so that a model may join them or give each to another network.
struct PooledSources {
  std::vector<VideoFeatures> sources;
  /// Further sources, of which only the classes count.
  std::vector<VideoFeatures> classifiers = {};

  std::vector<std::int64_t> widths() const;
  std::int64_t width() const;
  /// One for each column of `classes`; empty where the source does not name it.
  std::vector<std::string> class_labels() const;

  /// As VideoFeatures::extract.
  SourceFeatures extract(std::span<const Sample> samples, const TensorCache& cache, Problems& problems) const;
  SourceFeatures extract(std::span<const Clip> clips, const TensorCache& cache, Problems& problems) const;

  Json save_to(const Path& folder) const;
  static PooledSources load(const Json& description, const Path& folder, Runtime runtime);
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/encoders/impl/pooled_sources.ipp>
#endif
