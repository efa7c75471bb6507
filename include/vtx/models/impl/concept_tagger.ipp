#include <utility>

#include <vtx/kernels/device.hpp>
#include <vtx/kernels/row_product.hpp>
#include <vtx/models/concept_tagger.hpp>

namespace vtx {

VTX_INLINE ConceptTagger::ConceptTagger(std::int64_t width, Description description, at::ScalarType dtype,
                                        Random random)
    : description_(std::move(description)),
      dtype_(dtype),
      scaling_(register_module("scaling", std::make_shared<FeatureScaling>(width))) {
  if (description_.keywords.empty())
    throw Error("the tagger has no keywords: the captions hold no content word");
  const std::array<std::int64_t, 4> widths{width, hidden_width, hidden_width,
                                           std::ssize(description_.keywords)};
  for (std::size_t i = 0; i < weights_.size(); ++i) {
    weights_[i] = register_parameter(std::format("weight{}", i),
                                     glorot_normal({widths[i], widths[i + 1]}, random.fork(i)));
    biases_[i] = register_parameter(std::format("bias{}", i), at::zeros({widths[i + 1]}));
  }
}

VTX_INLINE at::Tensor ConceptTagger::probabilities(const at::Tensor& features, KeyedDropout dropout) const {
  at::Tensor x = scaling_->forward(upload(features, weights_[0].device()));
  const auto masks = dropout.masks({x.size(1), hidden_width, hidden_width}, x.device());
  for (std::size_t i = 0; i < weights_.size(); ++i) {
    x = kernels::row_product(i == 0 ? x : x.relu(), weights_[i], dtype_, masks[i]) + biases_[i];
  }
  // ATen rounds a sigmoid by its place in the batch; in double precision that does not reach the result.
  return x.to(at::kDouble).sigmoid().to(at::kFloat);
}

}  // namespace vtx
