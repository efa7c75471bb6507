#pragma once

#include <span>
#include <string>

#include <xtensor/containers/xtensor.hpp>

#include <vtx/core/error.hpp>
#include <vtx/data/sample.hpp>
#include <vtx/nn/encoded.hpp>
#include <vtx/nn/tensor_cache.hpp>

namespace vtx {

/// A whole retrieval system, from videos and sentences to scores, whatever its architecture and however it
/// was trained. No call records gradients.
///
/// The inner product of a query's and a clip's `whole` vectors is a coarse score, by which a search picks the
/// candidates for `scores`. Embeddings are fp32 and do not depend on the other clips or queries.
class RetrievalModel {
 public:
  virtual ~RetrievalModel() = default;

  std::string language = "und";  ///< of the captions that it was trained on

  /// Reads each sample's clip or, for imported features, its id. A clip that cannot be read goes to
  /// `problems` and has no parts; every other has at least one.
  virtual Encoded embed(std::span<const Sample> samples, const TensorCache& cache,
                        Problems& problems) const = 0;
  virtual Encoded embed(std::span<const std::string> queries, const TensorCache& cache) const = 0;
  /// fp32 [queries, clips], on all cores. A pair's score does not depend on the other pairs.
  virtual at::Tensor scores(const Encoded& queries, const Encoded& clips) const = 0;

  /// False if `scores` reads only the `whole` vectors, so that an index need not keep the parts.
  virtual bool reads_parts() const { return true; }
  /// Clips' `whole` vectors [clips, width], with zeros in the coordinates that only correct their scores. The
  /// cosine of two says how alike the clips are.
  virtual at::Tensor content_of(const at::Tensor& whole) const { return whole; }
};

/// Of every caption against every clip, in the order of `captions_of(samples)`. Throws an Error that lists
/// the clips that cannot be read.
xt::xtensor<float, 2> score_samples(const RetrievalModel& model, std::span<const Sample> samples,
                                    const TensorCache& cache);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/models/impl/retrieval_model.ipp>
#endif
