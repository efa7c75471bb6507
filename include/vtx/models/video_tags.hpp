#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <vtx/encoders/pooled_sources.hpp>
#include <vtx/models/concept_tagger.hpp>

namespace vtx {

/// Who says which words suit a clip.
struct TagSources {
  /// Every classifier with named classes. A word's confidence is the probability of the classes that it
  /// names.
  bool classifier = false;
  bool concepts = false;  ///< a ConceptTagger
  /// Neighbour voting (Li et al. 2009): how many of the k nearest of N training clips have the word, less k/N
  /// of all that have it. A clip's positive votes are scaled to a maximum of 1, and the others are 0.
  bool neighbours = false;

  constexpr int count() const { return (classifier ? 1 : 0) + (concepts ? 1 : 0) + (neighbours ? 1 : 0); }
};

/// A clip's confidence in each of some caption words. All tensors that it takes and returns are on the CPU.
///
/// A sentence's match with a clip is the mean confidence of the tags that occur in it, or 0 if none does: the
/// inner product of its `shares` and the clip's `confidences`.
class VideoTags : public Module {
 public:
  struct Description {
    Words words;
    TagSources sources;
    std::int64_t neighbours = 0;
    std::vector<std::string> fitted_ids = {};  ///< the training clips, if their captions went into a source
  };
  /// What its sources need; the others stay empty.
  struct Parts {
    at::Tensor word_of_class;  ///< int64 [classes], with −1 for one that has no name
    std::shared_ptr<ConceptTagger> tagger;
    at::Tensor clips, labels;  ///< the training clips' joined features, and fp32 [clips, words] of 0 and 1
  };

  /// The sources start with equal weights that sum to 1.
  VideoTags(Description description, Parts parts);

  const Description& description() const { return description_; }
  std::int64_t size() const { return std::ssize(description_.words); }
  /// fp32 [sources], which may be changed in place.
  const at::Tensor& weights() const { return weights_; }

  /// fp32 [sources, clips, words]. If these `are_fitted` clips, all and in order, none votes for itself.
  at::Tensor by_source(const SourceFeatures& features, bool are_fitted = false) const;
  /// fp32 [clips, words]: the sources' weighted sum.
  at::Tensor confidences(const SourceFeatures& features, bool are_fitted = false) const;
  /// fp32 [sentences, words]: 1/n for each of a sentence's n tags.
  at::Tensor shares(std::span<const std::string> sentences) const;

  /// Writes tags.safetensors, and returns the description for `load`.
  Json save_to(const Path& folder) const;
  static std::shared_ptr<VideoTags> load(const Json& description, const Path& folder,
                                         const PooledSources& sources, Runtime runtime);

 private:
  at::Tensor votes(const at::Tensor& features, bool are_fitted) const;

  Description description_;
  Parts parts_;
  at::Tensor weights_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/models/impl/video_tags.ipp>
#endif
