#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include <vtx/metrics/caption_reward.hpp>
#include <vtx/nn/kernel_ridge.hpp>
#include <vtx/text/vocabulary.hpp>

namespace vtx {

/// The training clips of one language, as a source of words for a new clip. `regression` gives each a weight
/// by its features, and their captions then count by those weights.
class CaptionMemory {
 public:
  CaptionMemory(const CaptionLists& captions, const Vocabulary& vocabulary, std::int64_t feature_width);

  std::shared_ptr<KernelRidge> regression;

  /// From weights [rows, clips] to each word's share of the weighted captions, [rows, words] and never
  /// negative. A row's result does not depend on the other rows.
  at::Tensor word_shares(const at::Tensor& weights) const;
  /// [1, words]: with all clips weighted alike.
  const at::Tensor& usual_shares() const { return usual_shares_; }

 private:
  std::int64_t words_;
  std::vector<std::vector<std::pair<std::int64_t, float>>> shares_by_clip_;
  at::Tensor usual_shares_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/models/impl/caption_memory.ipp>
#endif
