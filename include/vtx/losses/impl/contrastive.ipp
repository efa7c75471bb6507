#include <vtx/losses/contrastive.hpp>

namespace vtx {

VTX_INLINE at::Tensor symmetric_contrastive_loss(const at::Tensor& logits, const at::Tensor& owners) {
  const at::Tensor own = logits.gather(1, owners.unsqueeze(1)).squeeze(1);
  const at::Tensor other_texts = logits.scatter(1, owners.unsqueeze(1), -1e30).logsumexp(0);  // [clips]
  const at::Tensor text_to_clip = logits.logsumexp(1) - own;
  const at::Tensor clip_to_text = at::logaddexp(own, other_texts.index_select(0, owners)) - own;
  return (text_to_clip + clip_to_text).mean() / 2;
}

}  // namespace vtx
