#pragma once

#include <span>

#include <vtx/data/sample.hpp>
#include <vtx/metrics/retrieval.hpp>
#include <vtx/report/results.hpp>

namespace vtx {

/// Scores a retrieval row's test split. `scores` is [captions, clips], in the order of
/// `captions_of(samples)`. `details` gains the protocol, each query's rank, the best answers that the report
/// shows, and lines to print for `examples` queries.
RowResult retrieval_result(const xt::xtensor<float, 2>& scores, std::span<const Sample> samples,
                           JsonObject (*metrics)(const RetrievalRanks&) = StandardRetrievalMetrics::evaluate,
                           int examples = 0, JsonObject details = {});

/// For rescoring, which gives each direction a matrix of its own. Both are [captions, clips].
RowResult retrieval_result(const xt::xtensor<float, 2>& t2v_scores, const xt::xtensor<float, 2>& v2t_scores,
                           std::span<const Sample> samples,
                           JsonObject (*metrics)(const RetrievalRanks&) = StandardRetrievalMetrics::evaluate,
                           int examples = 0, JsonObject details = {});

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/experiment/impl/retrieval_result.ipp>
#endif
