#pragma once

#include <memory>
#include <string>
#include <vector>

#include <vtx/experiment/row.hpp>
#include <vtx/models/concept_tagger.hpp>

namespace vtx {

/// The training and validation clips with their captions in one language. Test captions are not among them.
struct KeywordCaptions {
  std::string language;
  std::vector<Sample> train, validation;
};

/// From the row's dataset, or from its folder's captions in another `language`.
KeywordCaptions keyword_captions(const RowContext& context, const std::string& language);

struct TaggerTraining {
  int keyword_count, epochs;
  double learning_rate;
};

/// Chooses the keywords and fits a tagger on the training clips, keeping the epoch with the lowest validation
/// loss. The features are fp32 [clips, width]. Rows that ask for the same tagger share its training.
std::shared_ptr<ConceptTagger> fit_tagger(const RowContext& context, const KeywordCaptions& captions,
                                          const at::Tensor& train_features,
                                          const at::Tensor& validation_features,
                                          const TaggerTraining& training);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/experiment/impl/tagging.ipp>
#endif
