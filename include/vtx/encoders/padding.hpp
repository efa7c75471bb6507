#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <vtx/encoders/text_tower.hpp>
#include <vtx/encoders/visual_tower.hpp>
#include <vtx/nn/tensor_cache.hpp>

// What the towers make of padding, which X-CLIP's code scores along with real words and frames.
namespace vtx {

/// Texts filled up to one length with id 0. The sentence and its real tokens are what the tower gives for the
/// text alone, so a tower that looks ahead, as BERT does, keeps its meaning; the other positions are what it
/// gives for the padded text. In CLIP, which is causal, this equals one pass over the padded text.
class PaddedIds {
 public:
  /// No text may be longer than `length`.
  PaddedIds(const Ragged& ids, std::int64_t length);

  /// For the tower: the texts, followed by a padded copy of each that is shorter than `length`.
  Ragged both;
  /// From the tower's output on `both` to `length` parts for each text. Differentiable.
  Encoded merge(const Encoded& output) const;

 private:
  std::int64_t texts_;
  std::vector<std::int64_t> rows_;
};

/// As encode_texts, with `length` parts for each text.
Encoded encode_padded_texts(const TextTower& tower, std::span<const std::string> texts, int length,
                            const TensorCache& cache);

/// [1, output_width], for an image that is zero after normalisation. Differentiable.
at::Tensor encode_blank_frame(const VisualTower& tower);

/// Fills each sequence up to `length` with the row `filler` [1, width]. An empty one stays empty.
Ragged fill_up(const Ragged& sequences, const at::Tensor& filler, std::int64_t length);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/encoders/impl/padding.ipp>
#endif
