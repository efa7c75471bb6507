#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include <ATen/core/Tensor.h>

#include <vtx/encoders/feature_files.hpp>

namespace vtx {

inline constexpr std::int64_t max_imported_width = 1 << 20;

/// Features that were computed elsewhere, by clip id. docs/features.md describes the three forms: one .npy
/// for a dataset, a folder with one for each clip, and HDF5.
class ImportedFeatures {
 public:
  explicit ImportedFeatures(Path path);

  /// Settled by the files alone, whichever clips are asked for.
  std::int64_t width() const { return width_; }

  /// fp32 [frames, width]. Throws if the clip is missing, has another width or holds a non-finite value.
  at::Tensor frames(const std::string& id) const;

  /// fp32 [ids, width], each clip's frames averaged. A faulty clip goes to `problems` and keeps zeros.
  at::Tensor read(std::span<const std::string> ids, Problems& problems) const;

 private:
  void index_entries();
  std::int64_t usual_width() const;
  at::Tensor frames_in(std::size_t entry) const;
  std::size_t entry_of(const std::string& id) const;

  Path path_;
  detail::FeatureFile file_;
  /// A clip's id, and the other names that it may go by: a tail of its path, or MSVD's id for "vid7".
  std::unordered_map<std::string, std::vector<std::size_t>> by_id_, by_other_name_;
  std::int64_t width_ = 0;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/encoders/impl/imported_features.ipp>
#endif
