#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include <vtx/metrics/retrieval_ranks.hpp>

namespace vtx {

/// `r<K>`: the percentage of queries whose answer is among the first K.
template <int... Ks>
struct RecallAt {
  static_assert(sizeof...(Ks) > 0 && ((Ks > 0) && ...),
                "RecallAt takes positive ranks, as in RecallAt<1, 5, 10>");

  static void add(const Ranks& ranks, const std::string& prefix, JsonObject& results) {
    for (const int k : {Ks...}) {
      const auto hits = std::ranges::count_if(ranks.storage(), [k](std::int64_t rank) { return rank <= k; });
      results[prefix + "r" + std::to_string(k)] =
          100.0 * static_cast<double>(hits) / static_cast<double>(ranks.size());
    }
  }
};

static_assert(RankMetric<RecallAt<1>>);

}  // namespace vtx
