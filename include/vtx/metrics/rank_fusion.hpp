#pragma once

#include <span>

#include <vtx/core/config.hpp>
#include <vtx/metrics/rescoring.hpp>

namespace vtx {

/// Scores that order each query's candidates by their mean rank under several models, and those of equal mean
/// rank by their mean score. All matrices have one shape. A score says nothing outside its own query's list.
ScoreMatrix fuse_ranks(std::span<const ScoreMatrix> models, Direction direction);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/metrics/impl/rank_fusion.ipp>
#endif
