#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include <vtx/core/error.hpp>
#include <vtx/core/random.hpp>
#include <vtx/data/sample.hpp>
#include <vtx/nn/feature_scaling.hpp>
#include <vtx/nn/tensor_cache.hpp>

namespace vtx {

inline constexpr std::int64_t max_audio_words = 1 << 14;

/// A bag of audio words: each 10 ms of a clip's sound counts for the word nearest to its standardised MFCC.
/// It stays on the CPU.
class AudioWords : public Module {
 public:
  explicit AudioWords(std::int64_t words);

  std::int64_t size() const { return centres_.size(0); }

  /// Finds the words by k-means, on about a hundred windows for each, spread evenly over each clip. Throws if
  /// there is too little sound.
  void fit(std::span<const Sample> samples, const TensorCache& cache, Random random);

  /// fp32 [clips, words], each row summing to 1, or zero for a clip without a sound track. A clip whose sound
  /// cannot be read goes to `problems`, and its row is NaN.
  at::Tensor histograms(std::span<const Sample> samples, const TensorCache& cache, Problems& problems) const;

 private:
  std::shared_ptr<FeatureScaling> scaling_;
  at::Tensor centres_;
};

/// A recipe's `Audio`. --set audio_words changes the number.
template <int Words = 1024>
struct BagOfAudioWords {
  static constexpr int words = Words;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/encoders/impl/audio_words.ipp>
#endif
