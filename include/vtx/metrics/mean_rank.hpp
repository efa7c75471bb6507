#pragma once

#include <numeric>
#include <string>

#include <vtx/metrics/retrieval_ranks.hpp>

namespace vtx {

/// `mean_rank`.
struct MeanRank {
  static void add(const Ranks& ranks, const std::string& prefix, JsonObject& results) {
    results[prefix + "mean_rank"] =
        std::accumulate(ranks.begin(), ranks.end(), 0.0) / static_cast<double>(ranks.size());
  }
};

static_assert(RankMetric<MeanRank>);

}  // namespace vtx
