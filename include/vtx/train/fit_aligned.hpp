#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <vtx/models/aligned_retriever.hpp>

namespace vtx {

/// A recipe changes these with `static constexpr AlignedOptions options{…}`, and a user with --set. The
/// defaults are the whole recipe.
struct AlignedOptions {
  double beta = 12;       ///< of QB-Norm; 0 leaves it out
  double concepts = 0.3;  ///< the weight of the classes that a visual tower sees in the clip
  double words = 0.1;     ///< that of the query's tokens, matched to the clip one by one
  bool bilingual = true;  ///< learns from the clips' captions in the source language too
  bool distil = true;     ///< first teaches the text side to read a sentence as it reads its source
  bool robust = false;    ///< weights each caption by `caption_trust`
  std::int64_t width = AlignmentOptions().width;
  double clip_ridge = AlignmentOptions().clip_ridge, text_ridge = AlignmentOptions().text_ridge;
  std::int64_t tokens = 4096;  ///< the most that the bag holds
};

/// All the training sentences, in whatever language.
struct AlignedCorpus {
  std::vector<std::string> sentences;
  at::Tensor vectors;  ///< [sentences, width], from the model's text towers
  at::Tensor weights;  ///< fp32 [sentences]
  /// int64 [sentences]: its clip, or −1 for text that has no video.
  at::Tensor owners;
  /// int64 [sentences]: the sentence that it translates, itself if it is a source, or −1.
  at::Tensor sources;
  /// So many first sentences are the captions in the model's own language.
  std::int64_t own_captions = 0;
};

/// Gives `model` its bag, evidence and bank. `clips` are its `clip_features` of the training clips.
void fit_aligned(AlignedRetriever& model, const at::Tensor& clips, const AlignedCorpus& corpus,
                 const AlignedOptions& options, const TensorCache& cache);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/train/impl/fit_aligned.ipp>
#endif
