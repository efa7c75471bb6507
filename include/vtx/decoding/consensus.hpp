#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <vtx/metrics/caption_reward.hpp>

namespace vtx {

/// Minimum Bayes risk selection: a clip's beams and samples compete by
///
///     expected CIDEr-D + fluency · ln p(caption)
///
/// The expectation is over the captions that the captioner retrieves or, if it retrieves none, over the other
/// candidates.
struct ConsensusOptions {
  int beams = 16, samples = 32;
  double fluency = 0.01;
};

/// How far candidates agree with captions that stand in for a clip's references, by CiderDReward's measure
/// with the document frequencies of a corpus. Immutable and thread-safe.
class Consensus {
 public:
  explicit Consensus(const CaptionLists& corpus);

  /// Each candidate's mean score against the others, among which a duplicate counts again. 0 if it is alone.
  std::vector<double> mutual_similarity(std::span<const std::string> candidates) const;
  /// Each candidate's Σ weight · (score against that clip of the corpus). A weight may be negative. N-grams
  /// that few captions have are discounted, so that a copy of one gains little from its own vote.
  std::vector<double> corpus_similarity(std::span<const std::string> candidates,
                                        std::span<const float> clip_weights) const;

 private:
  std::vector<std::size_t> captions_per_clip_;
  CiderReward all_captions_;  // as one item
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/decoding/impl/consensus.ipp>
#endif
