#pragma once

#include <cstdint>
#include <span>

#include <vtx/nn/encoded.hpp>
#include <vtx/nn/head_part.hpp>

namespace vtx {

/// What a similarity is given as the `parts` of texts and clips.
enum class Grain {
  /// Unit vectors: 1 to `max_words` tokens, and 1 to `max_frames` frames from before the temporal encoder.
  real,
  /// The same, filled up to those limits with what the towers make of padding (see encoders/padding.hpp).
  padded,
  /// Not normalised: the sentence as a text's only part, and the temporal encoder's outputs.
  raw
};

/// A random stream for each text and clip of a training batch. Empty outside training.
struct PairKeys {
  std::span<const Random> texts = {}, clips = {};
};

/// Scores every text against every clip. Only `forward` has to be written.
class Similarity : public Module {
 public:
  /// All vectors are fp32 and `HeadShape::width` wide, and `whole` has unit length. Products read `dtype`.
  /// Returns fp32 [texts, clips]. A pair's score must not depend on the other texts and clips. Called from
  /// several threads at once when gradients are off.
  virtual at::Tensor forward(const Encoded& texts, const Encoded& clips, at::ScalarType dtype) const = 0;

  virtual Grain grain() const { return Grain::real; }
  /// Scores on the scale of a cosine are multiplied by a learned scale before the loss; logits are not.
  virtual bool gives_logits() const { return false; }

  /// `forward` in training, for a similarity that draws at random.
  virtual at::Tensor keyed_forward(const Encoded& texts, const Encoded& clips, at::ScalarType dtype,
                                   PairKeys /*keys*/) const {
    return forward(texts, clips, dtype);
  }

  /// `forward` on any number of pairs: on all cores, in bounded memory and without gradients.
  virtual at::Tensor scores(const Encoded& texts, const Encoded& clips, at::ScalarType dtype) const {
    return scores_in_tiles(texts, clips, dtype, 32, 64);
  }

 protected:
  at::Tensor scores_in_tiles(const Encoded& texts, const Encoded& clips, at::ScalarType dtype,
                             std::int64_t tile_texts, std::int64_t tile_clips) const;
};

template <class T>
concept SimilarityPolicy = HeadPart<T, Similarity>;

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/losses/impl/similarity.ipp>
#endif
