#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include <vtx/encoders/multi_scale_sentence.hpp>

namespace vtx {

struct W2vvShape {
  MultiScaleShape sentence;
  std::int64_t clip_width = 0;
  bool common_space = false;  ///< W2VV++
  bool rectified = false;     ///< for clip features that are never negative, as a ResNet's are
};

/// With s a MultiScaleEncoder's output, v a clip's scaled features and D dropout:
///
///                                          sentence                    clip
///     Word2VisualVec (Dong et al. 2018)    Linear(D(ReLU(s)))          v
///     W2VV++ (Li et al. 2019)              D(tanh(s))                  D(tanh(Linear(v)))
///
/// The paper ends Word2VisualVec with a ReLU, which cannot give a signed feature. So that is kept only if the
/// shape is `rectified`, and otherwise v is centred. Arguments are on the host, and results on the network's
/// device.
class W2vvNetwork : public Module {
 public:
  W2vvNetwork(const W2vvShape& shape, const at::Tensor& word_vectors, at::ScalarType dtype, Random random);

  const W2vvShape& shape() const { return shape_; }

  /// From the training clips' features, in `blocks` that lie side by side. Each block's rows get a mean
  /// square length in proportion to its weight, and the elements of all a mean square of 1.
  void scale_on(std::span<const at::Tensor> blocks, std::span<const double> weights);

  /// From ids as MultiScaleEncoder reads them to fp32 [sentences, width].
  at::Tensor sentence_vectors(const Ragged& sentences, KeyedDropout dropout = {}) const;
  /// From fp32 [clips, clip_width] to [clips, width].
  at::Tensor clip_vectors(const at::Tensor& features, KeyedDropout dropout = {}) const;

 private:
  W2vvShape shape_;
  at::ScalarType dtype_;
  std::shared_ptr<MultiScaleEncoder> encoder_;
  std::shared_ptr<Linear> linear_;
  at::Tensor offset_, scale_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/models/impl/w2vv_network.ipp>
#endif
