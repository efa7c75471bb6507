#pragma once

#include <memory>

#include <vtx/encoders/encode_clips.hpp>
#include <vtx/encoders/text_tower.hpp>
#include <vtx/metrics/embedding_scores.hpp>

namespace vtx {

/// A tower as `embedding_statistics` takes it, for embedding similarity alone.
ScoringTowers scoring_towers(const std::shared_ptr<const TextTower>& text);

/// For CLIPScore and EMScore too. Throws MetricUnavailable unless the towers were trained to be compared.
ScoringTowers scoring_towers(const std::shared_ptr<const TextTower>& text,
                             const std::shared_ptr<const VisualTower>& visual, const FrameSource& frames);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/encoders/impl/scoring_towers.ipp>
#endif
