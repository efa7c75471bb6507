#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <vtx/core/json.hpp>
#include <vtx/nn/layers.hpp>

namespace vtx {

/// The linear head with which a checkpoint classifies its own features, as ImageNet's or Kinetics' classes.
/// It stays on the CPU in fp32 and is no part of a tower's state, so it is neither trained nor saved.
class Classifier {
 public:
  /// The head `name` on features that are `width` wide, or null if `weights` hold none. Labels come from the
  /// "id2label" (Transformers) or "label_names" (timm) of `config`.
  static std::shared_ptr<const Classifier> find(Weights& weights, const std::string& name, std::int64_t width,
                                                const Json& config);

  Classifier(Weights& weights, const std::string& name, std::int64_t width, std::int64_t classes,
             std::vector<std::string> labels);

  std::int64_t classes() const { return head_.weight().size(0); }
  /// One for each class, or none if the checkpoint does not name them all.
  const std::vector<std::string>& labels() const { return labels_; }

  /// From fp32 [rows, width] to [rows, classes].
  at::Tensor logits(const at::Tensor& features) const { return head_.forward(features); }
  at::Tensor probabilities(const at::Tensor& features) const { return logits(features).softmax(1); }

 private:
  Linear head_;
  std::vector<std::string> labels_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/encoders/impl/classifier.ipp>
#endif
