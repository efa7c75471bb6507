#include <ATen/ATen.h>

#include <vtx/core/error.hpp>
#include <vtx/kernels/celu_norm.hpp>
#include <vtx/nn/local_attention.hpp>

namespace vtx {

VTX_INLINE LocalAttention::LocalAttention(std::int64_t width, std::int64_t heads, at::ScalarType dtype,
                                          Random random)
    : dtype_(dtype) {
  if (heads < 1 || width % (4 * heads) != 0)
    throw Error("the width {} must be a multiple of 4 times the {} heads", width, heads);
  const LayerMaker make{*this, dtype, random};
  const auto maps = [&](const std::string& name) {
    return Maps{make.dense(name, width, 2 * width), register_parameter(name + "_gain", at::ones({2 * width})),
                register_parameter(name + "_bias", at::zeros({2 * width}))};
  };
  query_ = maps("query");
  item_ = maps("item");
  const std::int64_t head_width = width / heads, inner = head_width / 2;
  weights_ = {register_parameter("inner", glorot_normal({inner, head_width}, random.fork("inner"))),
              register_parameter("inner_bias", at::zeros({inner})),
              register_parameter("score", glorot_normal({1, inner}, random.fork("score")).flatten())};
  gate_ = make.dense("gate", inner, head_width);
}

VTX_INLINE at::Tensor LocalAttention::normalise(const at::Tensor& products, const Maps& maps) const {
  return kernels::celu_group_norm(products, maps.gain, maps.bias, weights_.inner.size(1));
}

VTX_INLINE at::Tensor LocalAttention::inner_mask(const RowDropout& dropout) const {
  return dropout.fork("inner", 0.2).mask(query_.gain.size(0) / 4, query_.gain.device());
}

VTX_INLINE LocalAttention::Pass::Pass(const LocalAttention& attention, const Ragged& items)
    : attention_(attention),
      query_(attention.query_.linear->repeated()),
      gate_(attention.gate_->repeated()),
      pooling_(items.with(attention.normalise(attention.item_.linear->forward(items.rows), attention.item_)),
               attention.weights_, attention.dtype_) {}

VTX_INLINE at::Tensor LocalAttention::Pass::operator()(const at::Tensor& queries,
                                                       std::span<const std::int64_t> clips,
                                                       const at::Tensor& inner_mask) const {
  const auto [mixed, pooled] =
      pooling_(attention_.normalise(query_(queries), attention_.query_), clips, inner_mask);
  return mixed * gate_(pooled).sigmoid().view_as(mixed);
}

}  // namespace vtx
