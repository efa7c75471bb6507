#pragma once

#include <vtx/core/config.hpp>
#include <vtx/kernels/ragged.hpp>

// X-CLIP's score of every text against every clip. losses/multi_grained.hpp has its equations.
namespace vtx::kernels {

inline constexpr float similarity_temperature = 0.01F;
inline constexpr float padding_penalty = -1e4F;  ///< added to a similarity before its softmax

/// Square and fp32. A term whose matrices are undefined is left out of the mean.
struct MultiGrainedWeights {
  at::Tensor global;          ///< G, of the sentence-clip term
  at::Tensor word_clip;       ///< over words
  at::Tensor sentence_frame;  ///< over frames
  /// The word-frame term's: L, two over words and two over frames.
  at::Tensor local, column_words, row_summaries, row_frames, column_summaries;

  int terms() const {
    return int{global.defined()} + int{word_clip.defined()} + int{sentence_frame.defined()} +
           int{local.defined()};
  }
};

/// From fp32 vectors to fp32 [texts, clips]; the products of vectors read `dtype`. Differentiable, and holds
/// every word's similarity to every frame at once.
at::Tensor multi_grained(const MultiGrainedWeights& weights, const at::Tensor& sentences, const Ragged& words,
                         const at::Tensor& clips, const Ragged& frames, at::ScalarType dtype);

/// The same with ATen's softmax: it serves every other device and build, and the tests as a reference.
namespace plain {
at::Tensor multi_grained(const MultiGrainedWeights& weights, const at::Tensor& sentences, const Ragged& words,
                         const at::Tensor& clips, const Ragged& frames, at::ScalarType dtype);
}  // namespace plain

/// The same on the CPU's threads, without gradients and in tiles that stay in the cache. No bit of a pair's
/// score depends on the other pairs. Defined only with the KERNELS component.
at::Tensor multi_grained_in_tiles(const MultiGrainedWeights& weights, const at::Tensor& sentences,
                                  const Ragged& words, const at::Tensor& clips, const Ragged& frames,
                                  at::ScalarType dtype);

}  // namespace vtx::kernels

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/kernels/impl/multi_grained.ipp>
#include <vtx/kernels/impl/multi_grained_tiles.ipp>
#endif
