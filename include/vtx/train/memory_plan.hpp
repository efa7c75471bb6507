#pragma once

#include <cstdint>

namespace vtx {

/// How the towers that are being trained trade time for memory. None of it changes a result beyond rounding.
struct MemoryPlan {
  /// Chunks of a batch keep their activations while all fit in this much. The others run forward twice.
  double activation_gib = 4;
  /// Keeps only each block's input, about a ninth of its activations, and runs the block again for its
  /// gradients.
  bool checkpoint_blocks = false;
  /// How many clips or captions go through a tower at once; 0 chooses by their number of tokens.
  std::int64_t chunk_size = 0;
};

/// The most disk that a split's cached stems may take in each tower. A larger stem is computed at each use.
inline constexpr double default_stem_cache_gib = 16;

}  // namespace vtx
