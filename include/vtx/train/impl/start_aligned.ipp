#include <algorithm>
#include <vector>

#include <range/v3/range/conversion.hpp>
#include <range/v3/view/chunk.hpp>
#include <range/v3/view/indices.hpp>

#include <vtx/nn/alignment.hpp>
#include <vtx/train/start_aligned.hpp>

namespace vtx {

VTX_INLINE void start_aligned(Retriever& model, const RetrievalSplit& train,
                              std::span<const float> caption_weights) {
  const auto gather = [](std::int64_t count, const auto& vectors_of) {
    std::vector<at::Tensor> parts;
    for (const auto chunk : ranges::views::indices(count) | ranges::views::chunk(256))
      parts.push_back(vectors_of(ranges::to_vector(chunk)).to(at::kCPU, at::kFloat));
    return at::cat(parts);
  };
  const at::Tensor clips = gather(std::ssize(train.captions_per_clip()),
                                  [&](const auto& chunk) { return train.frame_features(chunk).means(); });
  const auto owners = train.clip_of_caption();
  const CaptionVectors captions{
      gather(std::ssize(owners), [&](const auto& chunk) { return train.text_features(chunk).whole; }),
      index_tensor(owners, clips),
      caption_weights.empty() ? at::ones({std::ssize(owners)})
                              : at::tensor(at::ArrayRef(caption_weights.data(), caption_weights.size()))};
  const auto [clip_map, text_map] =
      align(clips, captions, {.width = std::min(AlignmentOptions().width, model.parts().projection_width)});
  model.start_projections(clip_map.weight, clip_map.bias, text_map.weight, text_map.bias);
}

}  // namespace vtx
