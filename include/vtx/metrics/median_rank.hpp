#pragma once

#include <algorithm>
#include <string>

#include <vtx/metrics/retrieval_ranks.hpp>

namespace vtx {

/// `median_rank`. An even number of queries gives the mean of the two middle ranks. X-CLIP's code takes the
/// lower of them for text to video, and the mean for video to text.
struct MedianRank {
  static void add(const Ranks& ranks, const std::string& prefix, JsonObject& results) {
    Ranks sorted = ranks;
    std::ranges::sort(sorted.storage());
    results[prefix + "median_rank"] =
        static_cast<double>(sorted((ranks.size() - 1) / 2) + sorted(ranks.size() / 2)) / 2;
  }
};

static_assert(RankMetric<MedianRank>);

}  // namespace vtx
