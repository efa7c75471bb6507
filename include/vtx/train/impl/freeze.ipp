#include <algorithm>

#include <vtx/encoders/staged.hpp>
#include <vtx/encoders/tower.hpp>
#include <vtx/train/freeze.hpp>

namespace vtx {

VTX_INLINE void require_frozen_blocks(const Tower& tower, int frozen_blocks) {
  const auto* staged = dynamic_cast<const Staged*>(&tower);
  const std::int64_t blocks = staged == nullptr ? 0 : staged->blocks().size();
  if (frozen_blocks < -1 || frozen_blocks > blocks) {
    throw Error("cannot freeze {} blocks of {}; choose from -1, which trains everything, to {}",
                frozen_blocks, tower.source ? tower.source->repository().name() : "a tower", blocks);
  }
}

VTX_INLINE void unfreeze(Tower& tower, int frozen_blocks) {
  require_frozen_blocks(tower, frozen_blocks);
  make_trainable(tower);
  const auto* staged = dynamic_cast<const Staged*>(&tower);
  if (staged == nullptr || frozen_blocks < 0) return;
  for (const at::Tensor& parameter : staged->embedding_parameters()) parameter.requires_grad_(false);
  for (int block = 0; block < frozen_blocks; ++block) {
    for (const at::Tensor& parameter : staged->blocks()[block].parameters()) parameter.requires_grad_(false);
  }
}

VTX_INLINE int frozen_blocks_of(const Tower& tower) {
  const auto is_frozen = [](const std::vector<at::Tensor>& parameters) {
    return std::ranges::none_of(parameters, &at::Tensor::requires_grad);
  };
  const auto* staged = dynamic_cast<const Staged*>(&tower);
  if (staged == nullptr || !is_frozen(staged->embedding_parameters())) return -1;
  int count = 0;
  while (count < staged->blocks().size() && is_frozen(staged->blocks()[count].parameters())) ++count;
  return count;
}

}  // namespace vtx
