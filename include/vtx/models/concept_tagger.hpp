#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <vtx/nn/feature_scaling.hpp>
#include <vtx/nn/keyed.hpp>
#include <vtx/text/words.hpp>

namespace vtx {

/// Semantic concept detection (Gan et al. 2017): from a clip's pooled features to the probability that its
/// captions use each keyword. Three layers, with dropout before each.
class ConceptTagger : public Module {
 public:
  struct Description {
    Words keywords;
    std::vector<std::string> fitted_ids;  ///< the clips whose captions were its labels
  };

  ConceptTagger(std::int64_t width, Description description, at::ScalarType dtype, Random random);

  const Description& description() const { return description_; }
  void standardise_on(const at::Tensor& features) { scaling_->fit(features, Scaling::standard); }

  /// From fp32 [clips, width] to [clips, keywords].
  at::Tensor probabilities(const at::Tensor& features, KeyedDropout dropout = {}) const;

 private:
  static constexpr std::int64_t hidden_width = 512;

  Description description_;
  at::ScalarType dtype_;
  std::shared_ptr<FeatureScaling> scaling_;
  std::array<at::Tensor, 3> weights_, biases_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/models/impl/concept_tagger.ipp>
#endif
