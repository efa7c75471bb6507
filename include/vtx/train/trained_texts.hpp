#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <vtx/encoders/staged.hpp>
#include <vtx/models/retriever.hpp>
#include <vtx/train/chunks.hpp>

namespace vtx {

/// Captions for a text tower that is being trained. Each is tokenised once. If the tower's first blocks are
/// frozen, the cache holds their output in the tower's precision, for as many captions as fit.
class TrainedTexts {
 public:
  /// The model must outlive this, and its text tower's stem must not change.
  TrainedTexts(const Retriever& model, std::span<const std::string> captions, const TensorCache& cache,
               double stem_cache_gib);

  /// As Retriever::text_features. This object must outlive the backward pass.
  Encoded features(std::span<const std::int64_t> captions, Chunks& chunks) const;

 private:
  void cache_stems(const TensorCache& cache, double stem_cache_gib);
  at::Tensor compute_stem(const Ragged& ids) const;
  Encoded encode(std::span<const std::int64_t> captions) const;

  static constexpr std::int64_t shard_size = 2048;

  const Retriever& model_;
  const TextTower& tower_;
  const StagedText* staged_;
  int stem_blocks_;
  Ragged ids_;
  std::vector<Ragged> stems_;  // of the first captions, in shards that are mapped from the cache
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/train/impl/trained_texts.ipp>
#endif
