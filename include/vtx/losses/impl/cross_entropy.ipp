#include <limits>

#include <vtx/losses/cross_entropy.hpp>

namespace vtx {

VTX_INLINE at::Tensor professional_loss(const Ragged& losses, const at::Tensor& lengths,
                                        const ProfessionalOptions& options) {
  const at::Tensor padded = losses.padded(), absent = losses.mask().logical_not();
  const auto favour_low = [&](const at::Tensor& cost) {
    return cost.neg().masked_fill(absent, -std::numeric_limits<float>::infinity()).softmax(1);
  };
  const at::Tensor oddness = losses.with(lengths.sub(options.mean_length).abs()).padded();
  const at::Tensor weights = favour_low(options.detach ? padded.detach() : padded)
                                 .mul(options.gamma)
                                 .add(favour_low(oddness), 1 - options.gamma);
  return weights.mul(padded).sum(1).mean();
}

}  // namespace vtx
