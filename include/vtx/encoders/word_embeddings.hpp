#pragma once

#include <cstdint>

#include <vtx/encoders/text_tower.hpp>
#include <vtx/nn/tensor_cache.hpp>
#include <vtx/text/vocabulary.hpp>

// A vector for each id of a vocabulary, fp32 [size, width]. The end, the unknown word and any word that the
// source lacks get random vectors of the usual length, keyed by spelling: equal rows would have equal logits.
namespace vtx {

/// The vectors of any file that read_word_vectors reads, as they are. Throws if it has none of the words.
at::Tensor word_embeddings(const Vocabulary& vocabulary, const Path& file);

/// The tower's vector of each word alone. They crowd into a narrow cone, so their first `width` principal
/// components are whitened, and all are then given one length.
at::Tensor word_embeddings(const Vocabulary& vocabulary, const TextTower& tower, const TensorCache& cache,
                           std::int64_t width = 300);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/encoders/impl/word_embeddings.ipp>
#endif
