#include <algorithm>
#include <vector>

#include <vtx/encoders/encode_texts.hpp>
#include <vtx/encoders/scoring_towers.hpp>

namespace vtx {
namespace detail {

template <std::size_t Rank>
xt::xtensor<float, Rank> copy_to_xtensor(const at::Tensor& tensor) {
  auto array = xt::xtensor<float, Rank>::from_shape(tensor.sizes());
  const at::Tensor values = tensor.to(at::kCPU, at::kFloat).contiguous();
  std::copy_n(values.const_data_ptr<float>(), array.size(), array.data());
  return array;
}

}  // namespace detail

VTX_INLINE ScoringTowers scoring_towers(const std::shared_ptr<const TextTower>& text) {
  ScoringTowers towers;
  towers.token_ids = [text](const std::string& caption) {
    const at::Tensor ids = text->tokenize({&caption, 1}, text->max_tokens).rows.cpu();
    return WordIds(ids.const_data_ptr<WordId>(), ids.const_data_ptr<WordId>() + ids.numel());
  };
  towers.embed_captions = [text](std::span<const std::string> captions) {
    const Encoded encoded = encode_texts(*text, captions, text->max_tokens);
    std::vector<EmbeddedCaption> embedded;
    embedded.reserve(captions.size());
    for (std::int64_t index = 0; index < encoded.size(); ++index) {
      embedded.push_back({detail::copy_to_xtensor<1>(encoded.whole[index]),
                          detail::copy_to_xtensor<2>(encoded.parts.slice(index, index + 1).rows)});
    }
    return embedded;
  };
  return towers;
}

VTX_INLINE ScoringTowers scoring_towers(const std::shared_ptr<const TextTower>& text,
                                        const std::shared_ptr<const VisualTower>& visual,
                                        const FrameSource& frames) {
  if (text->space.empty() || text->space != visual->space) {
    throw MetricUnavailable(
        "the visual and text towers were not trained together; use a pair such as CLIP's");
  }
  ScoringTowers towers = scoring_towers(text);
  towers.embed_clips = [visual, frames](std::span<const Clip> clips) {
    std::vector<xt::xtensor<float, 2>> embedded(clips.size());
    Problems problems;
    encode_clips(*visual, clips, frames, problems, [&](std::size_t index, const at::Tensor& features) {
      embedded[index] = detail::copy_to_xtensor<2>(features);
    });
    problems.throw_if_any("the set of videos");
    return embedded;
  };
  return towers;
}

}  // namespace vtx
