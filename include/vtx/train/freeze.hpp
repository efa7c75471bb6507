#pragma once

#include <boost/describe/enum.hpp>

#include <vtx/core/config.hpp>

namespace vtx {

class Tower;

/// Which towers keep their pretrained weights.
enum class Freeze { none, visual, both };
BOOST_DESCRIBE_ENUM(Freeze, none, visual, both)  // by name in JSON and --set

/// Makes a tower trainable above its first `frozen_blocks` blocks. 0 keeps only the embeddings frozen, as
/// CLIP4Clip's "freeze 0" does, and −1 nothing. A tower that is not Staged has no blocks: −1 and 0 train all
/// of it. Throws if the tower has fewer blocks.
void unfreeze(Tower& tower, int frozen_blocks);
/// Throws as `unfreeze` would.
void require_frozen_blocks(const Tower& tower, int frozen_blocks);

/// How many blocks are frozen with all that lies below them; −1 if not even the embeddings are.
int frozen_blocks_of(const Tower& tower);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/train/impl/freeze.ipp>
#endif
