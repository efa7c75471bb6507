#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include <vtx/encoders/tower.hpp>
#include <vtx/nn/encoded.hpp>
#include <vtx/nn/layers.hpp>

namespace vtx {

/// The stages that a Sentence Transformers folder lists after its transformer: mean or first-token pooling,
/// dense layers and normalisation. A checkpoint with no such list gets the mean. Tokens pass through the same
/// dense layers, so that they share the sentence's space.
class SentencePooling : public Module {
 public:
  SentencePooling(TowerSource& origin, std::int64_t width);

  std::int64_t output_width() const { return width_; }
  /// tokens is fp32; the tokens' products read `dtype`.
  Encoded forward(Ragged tokens, at::ScalarType dtype) const;

 private:
  void read_pooling(const Json& config);
  void add_dense(const Json& config, Weights& weights);

  std::int64_t width_;
  bool takes_first_ = false, normalises_ = false;
  std::vector<std::pair<std::shared_ptr<Linear>, kernels::Activation>> dense_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/encoders/impl/sentence_pooling.ipp>
#endif
