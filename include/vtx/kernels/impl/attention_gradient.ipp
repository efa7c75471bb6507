#include <vtx/kernels/attention.hpp>
#include <vtx/kernels/attention_gradient.hpp>

namespace vtx::kernels {

VTX_INLINE at::Tensor differentiable_attention(const Ragged& queries, const Ragged& keys,
                                               const at::Tensor& values, std::int64_t heads, bool causal) {
  return plain::attention(queries, keys, values, heads, causal);
}

}  // namespace vtx::kernels
