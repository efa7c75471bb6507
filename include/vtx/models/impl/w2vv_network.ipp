#include <cmath>
#include <numeric>
#include <vector>

#include <ATen/ATen.h>

#include <vtx/kernels/device.hpp>
#include <vtx/models/w2vv_network.hpp>
#include <vtx/nn/row_dropout.hpp>

namespace vtx {
namespace detail {

VTX_INLINE at::Tensor with_dropout(const at::Tensor& x, KeyedDropout dropout) {
  return masked(x, dropout.mask(x.detach()));
}

}  // namespace detail

VTX_INLINE W2vvNetwork::W2vvNetwork(const W2vvShape& shape, const at::Tensor& word_vectors,
                                    at::ScalarType dtype, Random random)
    : shape_(shape),
      dtype_(dtype),
      encoder_(register_module(
          "encoder", std::make_shared<MultiScaleEncoder>(shape.sentence, word_vectors, dtype, random))),
      offset_(register_buffer("offset", at::zeros({shape.clip_width}))),
      scale_(register_buffer("scale", at::ones({shape.clip_width}))) {
  const std::int64_t in = shape.common_space ? shape.clip_width : shape.sentence.width,
                     out = shape.common_space ? shape.sentence.width : shape.clip_width;
  linear_ = register_module(
      "linear", std::make_shared<Linear>(glorot_normal({out, in}, random.fork("linear")), at::zeros({out})));
  make_trainable(*linear_);
}

VTX_INLINE void W2vvNetwork::scale_on(std::span<const at::Tensor> blocks, std::span<const double> weights) {
  const double total = std::reduce(weights.begin(), weights.end());
  std::vector<at::Tensor> offsets, scales;
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    offsets.push_back(shape_.rectified ? at::zeros({blocks[i].size(1)}) : blocks[i].mean(0));
    const at::Tensor square_length = (blocks[i] - offsets[i]).square().sum(1).mean().clamp_min(1e-12);
    const double wanted = static_cast<double>(shape_.clip_width) * weights[i] / total;
    scales.push_back((wanted / square_length).sqrt().expand({blocks[i].size(1)}));
  }
  offset_.copy_(at::cat(offsets));
  scale_.copy_(at::cat(scales));
}

VTX_INLINE at::Tensor W2vvNetwork::sentence_vectors(const Ragged& sentences, KeyedDropout dropout) const {
  const at::Tensor encoded = encoder_->forward(sentences, dropout);
  if (shape_.common_space) return detail::with_dropout(encoded.tanh(), dropout);
  const auto last = shape_.rectified ? kernels::Activation::relu : kernels::Activation::none;
  return linear_->forward(detail::with_dropout(encoded.relu(), dropout).to(dtype_),
                          {.activation = last, .widen = true});
}

VTX_INLINE at::Tensor W2vvNetwork::clip_vectors(const at::Tensor& features, KeyedDropout dropout) const {
  at::Tensor scaled = (upload(features, scale_.device()) - offset_) * scale_;
  if (!shape_.common_space) return scaled;
  return detail::with_dropout(
      linear_->forward(scaled.to(dtype_), {.activation = kernels::Activation::tanh, .widen = true}), dropout);
}

}  // namespace vtx
