#include <range/v3/range/conversion.hpp>
#include <range/v3/view/chunk.hpp>
#include <range/v3/view/indices.hpp>

#include <vtx/cluster/batch_share.hpp>
#include <vtx/core/progress.hpp>
#include <vtx/encoders/encode_samples.hpp>
#include <vtx/train/retrieval_split.hpp>

namespace vtx {

VTX_INLINE RetrievalSplit::RetrievalSplit(const Retriever& model, std::span<const Sample> samples,
                                          const TensorCache& cache, Problems& problems, double stem_cache_gib)
    : model_(model), clip_of_caption_(caption_owners(samples)) {
  std::int64_t first = 0;
  for (const Sample& sample : samples) {
    first_caption_.push_back(first);
    first += captions_per_clip_.emplace_back(std::ssize(sample.captions));
  }

  const RetrieverParts& parts = model.parts();
  const FrameSource source{parts.frames, cache};
  if (parts.visual->is_frozen()) {
    frames_.emplace<Ragged>(encode_samples(*parts.visual, samples, source, problems));
  } else {
    frames_.emplace<TrainedFrames>(*parts.visual, clips_of(samples), source, stem_cache_gib, problems);
  }
  if (parts.text->is_frozen()) {
    texts_.emplace<Encoded>(model.text_features(captions_of(samples), cache));
  } else {
    texts_.emplace<TrainedTexts>(model, captions_of(samples), cache, stem_cache_gib);
  }
}

VTX_INLINE Ragged RetrievalSplit::frame_features(std::span<const std::int64_t> clips, Chunks& chunks) const {
  const auto* frozen = std::get_if<Ragged>(&frames_);
  return frozen != nullptr ? frozen->select(clips) : std::get<TrainedFrames>(frames_).features(clips, chunks);
}

VTX_INLINE Encoded RetrievalSplit::text_features(std::span<const std::int64_t> captions,
                                                 Chunks& chunks) const {
  const auto* frozen = std::get_if<Encoded>(&texts_);
  return frozen != nullptr ? frozen->select(captions)
                           : std::get<TrainedTexts>(texts_).features(captions, chunks);
}

VTX_INLINE Ragged RetrievalSplit::frame_features(std::span<const std::int64_t> clips) const {
  const at::NoGradGuard no_gradients;
  Chunks chunks;
  return frame_features(clips, chunks);
}

VTX_INLINE Encoded RetrievalSplit::text_features(std::span<const std::int64_t> captions) const {
  const at::NoGradGuard no_gradients;
  Chunks chunks;
  return text_features(captions, chunks);
}

VTX_INLINE void RetrievalSplit::prefetch(std::span<const std::int64_t> clips) const {
  if (const auto* trained = std::get_if<TrainedFrames>(&frames_)) trained->prefetch(clips);
}

VTX_INLINE xt::xtensor<float, 2> RetrievalSplit::scores() const {
  const at::NoGradGuard no_gradients;
  const auto clip_count = std::ssize(first_caption_), caption_count = std::ssize(clip_of_caption_);
  const BatchShare clip_share(clip_count);
  const Encoded clips = clip_share.gather(model_.embed_clips(
      frame_features(ranges::to_vector(ranges::views::indices(clip_share.first, clip_share.last)))));

  auto all = xt::xtensor<float, 2>::from_shape({clip_of_caption_.size(), first_caption_.size()});
  const at::Tensor target = at::from_blob(all.data(), {caption_count, clip_count});
  const Share own = own_share(caption_count);
  Progress progress("Scoring", own.size(), "captions");
  for (const auto chunk : ranges::views::indices(own.first, own.last) | ranges::views::chunk(512)) {
    const auto captions = ranges::to_vector(chunk);
    target.narrow(0, captions.front(), std::ssize(captions))
        .copy_(model_.scores(model_.embed_texts(text_features(captions)), clips));
    progress.advance(std::ssize(captions));
  }
  complete_rows(target, own.size());
  return all;
}

}  // namespace vtx
