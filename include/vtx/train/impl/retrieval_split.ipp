#include <algorithm>

#include <range/v3/range/conversion.hpp>
#include <range/v3/view/chunk.hpp>
#include <range/v3/view/indices.hpp>

#include <vtx/core/parallel.hpp>
#include <vtx/core/progress.hpp>
#include <vtx/encoders/encode_texts.hpp>
#include <vtx/train/retrieval_split.hpp>

namespace vtx {

VTX_INLINE RetrievalSplit::RetrievalSplit(const Retriever& model, std::span<const Sample> samples,
                                          const TensorCache& cache, std::uint64_t seed, Problems& problems)
    : model_(model), source_{model.parts().frames, cache, seed} {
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
    texts_ = encode_texts(*parts.text, captions, parts.max_words, cache);
  } else {
    token_ids_ = parts.text->tokenize(captions, parts.max_words);
  }
}

VTX_INLINE Ragged RetrievalSplit::frame_features(std::span<const std::int64_t> clips) const {
  if (frames_.rows.defined()) return frames_.select(clips);
  const VisualTower& tower = *model_.parts().visual;
  std::vector<at::Tensor> frames;
  for (const std::int64_t clip : clips)
    frames.push_back(source_.pixels(clips_[clip], tower.preprocessing.resize));
  const Ragged pixels = Ragged::of(frames);
  return pixels.with(tower.forward(pixels.rows.to(tower.runtime.device)));
}

VTX_INLINE Encoded RetrievalSplit::text_features(std::span<const std::int64_t> captions) const {
  return texts_.whole.defined() ? texts_.select(captions)
                                : model_.parts().text->forward(token_ids_.select(captions));
}

VTX_INLINE xt::xtensor<float, 2> RetrievalSplit::scores() const {
  const at::NoGradGuard no_gradients;
  const auto clip_count = std::ssize(clips_), caption_count = std::ssize(clip_of_caption_);
  std::vector<at::Tensor> frames(clip_count);
  infer_in_parallel(clip_count, [&](std::int64_t clip) { frames[clip] = frame_features({&clip, 1}).rows; });
  const Encoded clips = model_.embed_clips(Ragged::of(frames));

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
