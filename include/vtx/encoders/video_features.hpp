#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <vtx/data/sample.hpp>
#include <vtx/encoders/imported_features.hpp>
#include <vtx/encoders/visual_tower.hpp>
#include <vtx/nn/tensor_cache.hpp>
#include <vtx/samplers/frame_sampler.hpp>

namespace vtx {

struct VideoFeatureOptions {
  std::string appearance = {};  ///< a checkpoint; may be empty if there is another visual feature
  std::string motion = {};      ///< a checkpoint that reads whole clips, such as VideoMAE; may be empty
  /// The user's own features, in any form that ImportedFeatures reads.
  std::vector<Path> imported_visual = {}, imported_semantic = {};
};

/// fp32 on the CPU, one row a clip. Each joins its sources in the order appearance, motion, imported.
struct PooledFeatures {
  at::Tensor visual;   ///< [clips, visual width]: features, averaged over the frames
  at::Tensor classes;  ///< [clips, class count]: probabilities, likewise averaged; the count may be 0
};

/// All that a captioner with pooled inputs knows of a clip. A clip's row does not depend on the other clips
/// or on the number of threads, bit for bit.
class VideoFeatures {
 public:
  /// `frames` is for the appearance tower; a motion tower chooses its own.
  VideoFeatures(const VideoFeatureOptions& options, FrameSampling frames, Runtime runtime);

  std::int64_t visual_width() const;
  std::int64_t class_count() const;
  /// One for each column of `classes`; empty where the source does not name it.
  std::vector<std::string> class_labels() const;
  /// False if every feature is imported, so that no video file is opened.
  bool reads_video() const { return appearance_ || motion_; }

  /// A clip that cannot be read, or that imported features lack, goes to `problems` and keeps zeros.
  PooledFeatures extract(std::span<const Sample> samples, const TensorCache& cache, Problems& problems) const;
  /// For videos from outside a dataset. Throws if any feature is imported, since vtx cannot compute that.
  PooledFeatures extract(std::span<const Clip> clips, const TensorCache& cache, Problems& problems) const;

  /// Returns the description for `load`. Imported features are named by their path, and not copied.
  Json save_to(const Path& folder) const;
  /// Imported features are not opened until `extract` needs them.
  static VideoFeatures load(const Json& description, const Path& folder, Runtime runtime);

 private:
  struct Import {
    std::string path;
    std::int64_t width = 0;
    bool semantic = false;
    std::shared_ptr<const ImportedFeatures> opened = {};
  };

  VideoFeatures() = default;
  std::vector<const VisualTower*> towers() const;
  std::int64_t imported_width(bool semantic) const;

  std::shared_ptr<const VisualTower> appearance_, motion_;
  FrameSampling frames_;
  std::vector<Import> imports_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/encoders/impl/video_features.ipp>
#endif
