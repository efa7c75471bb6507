#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <vtx/encoders/visual_tower.hpp>

namespace vtx::detail {

/// Where a checkpoint keeps a convolution and its batch norm.
struct UnitNames {
  std::string convolution, norm;
};

/// A ResNet or ResNeXt, whichever library described it.
struct ResNetConfig {
  struct Stage {
    std::int64_t blocks, inner_width, width, stride;
  };
  std::vector<Stage> stages;
  std::int64_t stem_width = 64, groups = 1;
  bool bottleneck = true;
  bool stride_first = false;  ///< in a bottleneck's 1×1, as He et al. have it, rather than in its 3×3
  Preprocessing preprocessing{};

  UnitNames stem;
  std::string head;
  /// Convolution `unit` of a block's branch, or its shortcut. All count from 0.
  UnitNames (*unit)(std::int64_t stage, std::int64_t block, std::int64_t unit) = nullptr;
  UnitNames (*shortcut)(std::int64_t stage, std::int64_t block) = nullptr;
};

ResNetConfig read_resnet_config(TowerSource& source);

}  // namespace vtx::detail

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/encoders/impl/resnet_config.ipp>
#endif
