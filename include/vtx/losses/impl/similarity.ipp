#include <algorithm>

#include <ATen/ops/empty.h>

#include <vtx/kernels/device.hpp>
#include <vtx/kernels/runtime.hpp>
#include <vtx/losses/similarity.hpp>

namespace vtx {

VTX_INLINE at::Tensor Similarity::scores_in_tiles(const Encoded& texts, const Encoded& clips,
                                                  at::ScalarType dtype, std::int64_t tile_texts,
                                                  std::int64_t tile_clips) const {
  at::Tensor all = at::empty({texts.size(), clips.size()}, texts.whole.options());
  if (!all.is_cpu()) {  // no cache to stay in, and many more cores to fill
    tile_texts *= 8;
    tile_clips *= 8;
  }
  const std::int64_t across = (clips.size() + tile_clips - 1) / tile_clips;
  infer_on(all.device(), (texts.size() + tile_texts - 1) / tile_texts * across, [&](std::int64_t tile) {
    const std::int64_t top = tile / across * tile_texts, left = tile % across * tile_clips;
    const std::int64_t bottom = std::min(top + tile_texts, texts.size()),
                       right = std::min(left + tile_clips, clips.size());
    all.slice(0, top, bottom)
        .slice(1, left, right)
        .copy_(forward(texts.slice(top, bottom), clips.slice(left, right), dtype));
  });
  return all;
}

}  // namespace vtx
