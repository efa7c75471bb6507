#include <algorithm>

#include <range/v3/range/conversion.hpp>
#include <range/v3/view/chunk.hpp>
#include <range/v3/view/indices.hpp>

#include <vtx/core/parallel.hpp>
#include <vtx/core/progress.hpp>
#include <vtx/train/retrieval_split.hpp>

namespace vtx {

VTX_INLINE RetrievalSplit::RetrievalSplit(const Retriever& model, std::span<const Sample> samples,
                                          const TensorCache& cache, Problems& problems,
                                          double /*stem_cache_gib*/)
    : model_(model), source_{model.parts().frames, cache} {
  std::vector<std::string> captions;
  for (const Sample& sample : samples) {
    first_caption_.push_back(std::ssize(captions));
    captions_per_clip_.push_back(std::ssize(sample.captions));
    clip_of_caption_.insert(clip_of_caption_.end(), sample.captions.size(), std::ssize(clips_));
    captions.insert(captions.end(), sample.captions.begin(), sample.captions.end());
    clips_.push_back(sample.clip);
  }

  const RetrieverParts& parts = model.parts();
  if (parts.visual->is_frozen()) {
    frames_ = encode_clips(*parts.visual, clips_, source_, problems);
  } else {
    Progress progress("Decoding video", std::ssize(clips_), "clips");
    parallel_for(clips_.size(), [&](std::size_t clip) {
      problems.collect([&] { source_.pixels(clips_[clip], parts.visual->preprocessing.resize); });
      progress.advance();
    });
  }
  if (parts.text->is_frozen()) {
    texts_ = model.text_features(captions, cache);
  } else {
    token_ids_ = parts.text->tokenize(captions, parts.max_words);
  }
}

VTX_INLINE at::Tensor RetrievalSplit::pixels_of(std::int64_t clip) const {
  const VisualTower& tower = *model_.parts().visual;
  return source_.pixels(clips_[clip], tower.preprocessing.resize).to(tower.runtime.device);
}

VTX_INLINE Ragged RetrievalSplit::frame_features(std::span<const std::int64_t> clips) const {
  if (frames_.rows.defined()) return frames_.select(clips);
  std::vector<at::Tensor> frames(clips.size());
  infer_in_parallel(std::ssize(clips),
                    [&](std::int64_t i) { frames[i] = model_.parts().visual->forward(pixels_of(clips[i])); });
  Ragged features = Ragged::of(frames);
  features.rows.requires_grad_();
  return features;
}

VTX_INLINE Encoded RetrievalSplit::text_features(std::span<const std::int64_t> captions) const {
  if (texts_.whole.defined()) return texts_.select(captions);
  const at::NoGradGuard no_gradients;
  const Encoded features = model_.text_features(token_ids_.select(captions));
  return {features.whole.detach().requires_grad_(),
          features.parts.with(features.parts.rows.detach().requires_grad_())};
}

VTX_INLINE void RetrievalSplit::back_propagate(std::span<const std::int64_t> clips,
                                               const Ragged& features) const {
  if (!features.rows.grad().defined()) return;
  const Ragged gradients = features.with(features.rows.grad());
  for (std::int64_t i = 0; i < std::ssize(clips); ++i) {
    model_.parts().visual->forward(pixels_of(clips[i])).backward(gradients.slice(i, i + 1).rows);
  }
}

VTX_INLINE void RetrievalSplit::back_propagate(std::span<const std::int64_t> captions,
                                               const Encoded& features) const {
  if (texts_.whole.defined()) return;
  // A similarity may read only the sentences or only the tokens.
  const auto gradient = [](const at::Tensor& leaf) {
    return leaf.grad().defined() ? leaf.grad() : at::zeros_like(leaf);
  };
  const Encoded gradients{gradient(features.whole), features.parts.with(gradient(features.parts.rows))};
  constexpr std::int64_t chunk = 128;
  for (std::int64_t first = 0; first < gradients.size(); first += chunk) {
    const std::int64_t last = std::min(first + chunk, gradients.size());
    const Encoded own = gradients.slice(first, last);
    const Encoded again = model_.text_features(token_ids_.select(captions.subspan(first, last - first)));
    ((again.whole * own.whole).sum() + (again.parts.rows * own.parts.rows).sum()).backward();
  }
}

VTX_INLINE xt::xtensor<float, 2> RetrievalSplit::scores() const {
  const at::NoGradGuard no_gradients;
  const auto clip_count = std::ssize(clips_), caption_count = std::ssize(clip_of_caption_);
  const Encoded clips =
      model_.embed_clips(frame_features(ranges::to_vector(ranges::views::indices(clip_count))));

  auto all = xt::xtensor<float, 2>::from_shape({clip_of_caption_.size(), clips_.size()});
  const at::Tensor target = at::from_blob(all.data(), {caption_count, clip_count});
  Progress progress("Scoring", caption_count, "captions");
  for (const auto chunk : ranges::views::indices(caption_count) | ranges::views::chunk(512)) {
    const auto captions = ranges::to_vector(chunk);
    target.narrow(0, captions.front(), std::ssize(captions))
        .copy_(model_.scores(model_.embed_texts(text_features(captions)), clips));
    progress.advance(std::ssize(captions));
  }
  return all;
}

}  // namespace vtx
