#pragma once

#include <vtx/metrics/mean_rank.hpp>
#include <vtx/metrics/median_rank.hpp>
#include <vtx/metrics/recall_at.hpp>
#include <vtx/metrics/retrieval_ranks.hpp>

namespace vtx {

/// Applies each metric to text to video (`t2v_…`), video to caption groups (`v2t_…`, the published protocol)
/// and video to single captions (`v2t_caption_…`).
///
///     MetricSet<RecallAt<1, 5, 10>, MedianRank, MeanRank>::evaluate(rank_retrieval(scores, video_of_text));
template <RankMetric... Metrics>
struct MetricSet {
  static JsonObject evaluate(const RetrievalRanks& ranks) {
    JsonObject results;
    (Metrics::add(ranks.t2v, "t2v_", results), ...);
    (Metrics::add(ranks.v2t, "v2t_", results), ...);
    (Metrics::add(ranks.v2t_captions, "v2t_caption_", results), ...);
    return results;
  }
};

using StandardRetrievalMetrics = MetricSet<RecallAt<1, 5, 10>, MedianRank, MeanRank>;

}  // namespace vtx
