#pragma once

#include <span>
#include <string>

#include <vtx/encoders/text_tower.hpp>
#include <vtx/nn/tensor_cache.hpp>

namespace vtx {

/// Sentence and token vectors of any number of texts, on all cores and without gradients. Token vectors are
/// kept in the tower's precision. The result may be a read-only view of the cache.
Encoded encode_texts(const TextTower& tower, std::span<const std::string> texts, int max_tokens,
                     const TensorCache& cache = TensorCache::none());

/// Whether encode_texts would only read the cache.
bool is_cached(const TextTower& tower, std::span<const std::string> texts, int max_tokens,
               const TensorCache& cache);

/// Only the sentence vectors, fp32 [texts, width].
at::Tensor embed_sentences(const TextTower& tower, std::span<const std::string> texts);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/encoders/impl/encode_texts.ipp>
#endif
