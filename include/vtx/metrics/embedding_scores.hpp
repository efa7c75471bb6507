#pragma once

#include <array>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include <xtensor/containers/xtensor.hpp>

#include <vtx/core/config.hpp>
#include <vtx/media/clip.hpp>
#include <vtx/metrics/caption_scorer.hpp>

namespace vtx {

inline constexpr std::array video_metric_keys{"clip_score", "ref_clip_score", "em_score", "em_score_ref"};

struct EmbeddedCaption {
  xt::xtensor<float, 1> sentence;  ///< [width]
  xt::xtensor<float, 2> tokens;    ///< [tokens, width], one for each of its ids
};

/// Frozen towers, never those of the model being scored. Vectors need not have unit length. The functions
/// are called from the caller's thread.
struct ScoringTowers {
  /// With the start and end tokens, cut to the tower's limit.
  std::function<WordIds(const std::string&)> token_ids;
  std::function<std::vector<EmbeddedCaption>(std::span<const std::string>)> embed_captions;
  /// [frames, width] for each clip, in the captions' space. Without it only text is compared.
  std::function<std::vector<xt::xtensor<float, 2>>(std::span<const Clip>)> embed_clips = {};
  /// What CLIPScore puts before every caption.
  std::string prompt = "A photo depicts ";
};

/// For each system (one hypothesis an item), the statistics of:
///
/// - `embed_sim`, `embed_sim_max`: the mean and the highest cosine with the references;
/// - `clip_score`, `ref_clip_score` (Hessel et al. 2021), a video being the mean of its frames;
/// - `em_score`, `em_score_ref` (Shi et al. 2022), with idf from the references.
///
/// The last four need `clips`, one an item, and `embed_clips`.
/// Each video and reference is embedded once for all systems.
std::vector<std::vector<ItemStatistics>> embedding_statistics(
    const CaptionReferences& references, std::span<const std::vector<std::string>> systems,
    const ScoringTowers& towers, std::span<const Clip> clips = {});

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/metrics/impl/embedding_scores.ipp>
#endif
