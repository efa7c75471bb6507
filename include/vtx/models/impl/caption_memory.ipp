#include <map>

#include <vtx/core/parallel.hpp>
#include <vtx/models/caption_memory.hpp>
#include <vtx/models/captioner.hpp>

namespace vtx {

VTX_INLINE CaptionMemory::CaptionMemory(const CaptionLists& captions, const Vocabulary& vocabulary,
                                        std::int64_t feature_width)
    : regression(std::make_shared<KernelRidge>(std::ssize(captions), feature_width)),
      words_(vocabulary.size()),
      shares_by_clip_(captions.size()) {
  parallel_for(captions.size(), [&](std::size_t clip) {
    std::map<std::int64_t, float> counts;
    float total = 0;
    for (const std::string& caption : captions[clip]) {
      for (const std::int64_t word : vocabulary.encode(caption, max_caption_tokens)) {
        ++counts[word];
        ++total;
      }
    }
    for (const auto [word, count] : counts) shares_by_clip_[clip].emplace_back(word, count / total);
  });
  usual_shares_ = word_shares(at::ones({1, std::ssize(captions)}) / std::ssize(captions));
}

VTX_INLINE at::Tensor CaptionMemory::word_shares(const at::Tensor& weights) const {
  const at::Tensor shares = at::zeros({weights.size(0), words_});
  const auto weight = weights.accessor<float, 2>();
  parallel_for(weights.size(0), [&](std::size_t row) {
    auto own = shares.accessor<float, 2>()[row];
    for (std::size_t clip = 0; clip < shares_by_clip_.size(); ++clip) {
      for (const auto& [word, share] : shares_by_clip_[clip]) own[word] += weight[row][clip] * share;
    }
  });
  return shares.clamp_min_(0);
}

}  // namespace vtx
