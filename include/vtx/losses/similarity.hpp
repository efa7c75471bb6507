#pragma once

#include <vtx/nn/encoded.hpp>
#include <vtx/nn/head_part.hpp>

namespace vtx {

/// Scores every text against every clip.
class Similarity : public Module {
 public:
  /// All vectors are fp32, of unit length and `HeadShape::width` wide; each text has from 1 to `max_words`
  /// parts and each clip from 1 to `max_frames`. Products read `dtype`. Returns fp32 [texts, clips] on the
  /// scale of a cosine. A pair's score must not depend on the other texts and clips. Called from several
  /// threads at once when gradients are off.
  virtual at::Tensor forward(const Encoded& texts, const Encoded& clips, at::ScalarType dtype) const = 0;
};

template <class T>
concept SimilarityPolicy = HeadPart<T, Similarity>;

}  // namespace vtx
