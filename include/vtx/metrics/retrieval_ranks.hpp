#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <xtensor/containers/xtensor.hpp>

#include <vtx/core/config.hpp>
#include <vtx/core/json.hpp>

namespace vtx {

/// One rank for each query, from 1.
using Ranks = xt::xtensor<std::int64_t, 1>;

struct RetrievalRanks {
  Ranks t2v;           ///< [texts]: the text's video among all videos
  Ranks v2t;           ///< [videos]: the video's group of captions among all groups, each scored by its best
  Ranks v2t_captions;  ///< [videos]: the video's best caption among the captions of the other videos
  /// The queries whose answer scored exactly the same as a wrong one.
  std::int64_t t2v_ties = 0, v2t_ties = 0;
};

/// From `scores` [texts, videos], higher meaning closer. A rank is 1 + the wrong answers that score at least
/// as high, so a tie never helps. A video without a text is a candidate but no query. Throws for a score
/// that is not finite.
RetrievalRanks rank_retrieval(const xt::xtensor<float, 2>& scores,
                              std::span<const std::int64_t> video_of_text);

/// "8 text and 3 video queries", followed by the ties if there are any.
std::string describe_queries(const RetrievalRanks& ranks);

/// Sums up one direction's ranks, of which there is at least one: `add` puts its figures in `results`, under
/// keys that start with `prefix`. Stateless.
template <class T>
concept RankMetric = requires(const Ranks& ranks, const std::string& prefix, JsonObject& results) {
  { T::add(ranks, prefix, results) } -> std::same_as<void>;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/metrics/impl/retrieval_ranks.ipp>
#endif
