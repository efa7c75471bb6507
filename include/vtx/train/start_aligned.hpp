#pragma once

#include <span>

#include <vtx/train/retrieval_split.hpp>

namespace vtx {

/// Sets the projections of `model`, which are standardised already, to the closed-form alignment of its
/// towers on `train`. `caption_weights` may be empty.
void start_aligned(Retriever& model, const RetrievalSplit& train, std::span<const float> caption_weights);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/train/impl/start_aligned.ipp>
#endif
