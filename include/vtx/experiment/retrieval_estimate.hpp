#pragma once

#include <vtx/experiment/retrieval_options.hpp>
#include <vtx/experiment/row.hpp>
#include <vtx/train/retrieval_task.hpp>

namespace vtx {

/// Times the towers and the head of `model` on a few inputs, on one core, and scales that to the work that
/// the cache does not hold yet. Its towers must still be frozen; its head is left with gradients.
TimeEstimate estimate_retrieval(const Retriever& model, const RetrievalOptions& options,
                                const RetrievalObjective& objective, const RowContext& context);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/experiment/impl/retrieval_estimate.ipp>
#endif
