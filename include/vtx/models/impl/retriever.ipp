#include <algorithm>
#include <cmath>
#include <utility>

#include <vtx/encoders/encode_clips.hpp>
#include <vtx/encoders/encode_texts.hpp>
#include <vtx/models/retriever.hpp>

namespace vtx {
namespace detail {

inline constexpr double largest_logit_scale = 100;

VTX_INLINE at::Tensor row_masks(const at::Tensor& masks, const Ragged& sequences) {
  return masks.defined() ? masks.index_select(0, sequences.owners()) : masks;
}

}  // namespace detail

VTX_INLINE Retriever::Retriever(RetrieverParts parts, Random random) : parts_(std::move(parts)) {
  const VisualTower& visual = *register_module("visual", parts_.visual);
  const TextTower& text = *register_module("text", parts_.text);
  head_ = register_module("head", std::make_shared<Module>());

  const bool projects = parts_.projection_width > 0;
  const std::int64_t width = projects ? parts_.projection_width : visual.output_width;
  if (projects) {
    frame_projection_ = head_->register_module(
        "frame_projection", std::make_shared<Projection>(visual.output_width, width, random.fork("frames")));
    token_projection_ = head_->register_module(
        "token_projection", std::make_shared<Projection>(text.output_width, width, random.fork("tokens")));
  } else if (text.output_width != width) {
    throw Error("the towers' outputs are {} and {} wide, so they need a projection", width,
                text.output_width);
  }
  const auto shape = [&](std::string_view part) {
    return HeadShape{width, parts_.max_words, parts_.frames.max_frames, random.fork(part)};
  };
  temporal_ = head_->register_module("temporal", parts_.temporal.make(shape("temporal")));
  similarity_ = head_->register_module("similarity", parts_.similarity.make(shape("similarity")));
  // CLIP starts at a temperature of 0.07 and ends at its limit.
  log_scale_ = head_->register_parameter(
      "log_scale", at::full({}, std::log(projects ? 1 / 0.07 : detail::largest_logit_scale)));
  head_->to(visual.runtime.device);
  eval();
}

VTX_INLINE void Retriever::standardise_on(const at::Tensor& frames, const at::Tensor& tokens) {
  if (!frame_projection_) return;
  frame_projection_->standardise_on(frames);
  token_projection_->standardise_on(tokens);
}

VTX_INLINE Encoded Retriever::embed_clips(const Ragged& frames, KeyedDropout dropout) const {
  Ragged shared = frames;
  if (frame_projection_) {
    shared.rows = frame_projection_->forward(frames.rows,
                                             detail::row_masks(dropout.mask(frames.rows), frames), dtype());
  }
  // As in X-CLIP's code, the frames that are scored are those from before the temporal encoder.
  const Ragged related = temporal_->forward(shared, dtype());
  return {unit_length(related.with(unit_length(related.rows)).means()),
          shared.with(unit_length(shared.rows))};
}

VTX_INLINE Encoded Retriever::embed_texts(const Encoded& features, KeyedDropout dropout) const {
  Encoded shared = features;
  if (token_projection_) {
    const at::Tensor masks = dropout.mask(features.whole);
    shared.whole = token_projection_->forward(features.whole, masks, dtype());
    shared.parts.rows =
        token_projection_->forward(features.parts.rows, detail::row_masks(masks, features.parts), dtype());
  }
  return {unit_length(shared.whole), shared.parts.with(unit_length(shared.parts.rows.to(at::kFloat)))};
}

VTX_INLINE Encoded Retriever::embed(std::span<const Sample> samples, const TensorCache& cache,
                                    Problems& problems) const {
  const at::NoGradGuard no_gradients;
  return embed_clips(encode_clips(*parts_.visual, clips_of(samples), {parts_.frames, cache}, problems));
}

VTX_INLINE Encoded Retriever::embed(std::span<const std::string> queries, const TensorCache& cache) const {
  const at::NoGradGuard no_gradients;
  return embed_texts(encode_texts(*parts_.text, queries, parts_.max_words, cache));
}

VTX_INLINE at::Tensor Retriever::logits(const Encoded& texts, const Encoded& clips) const {
  return log_scale_.exp() * similarity_->forward(texts, clips, dtype());
}

VTX_INLINE at::Tensor Retriever::scores(const Encoded& texts, const Encoded& clips) const {
  constexpr std::int64_t tile_texts = 32, tile_clips = 64;  // a word-frame grid that stays in the cache
  at::Tensor all = at::empty({texts.size(), clips.size()}, texts.whole.options());
  const std::int64_t across = (clips.size() + tile_clips - 1) / tile_clips;
  infer_in_parallel((texts.size() + tile_texts - 1) / tile_texts * across, [&](std::int64_t tile) {
    const std::int64_t top = tile / across * tile_texts, left = tile % across * tile_clips;
    const std::int64_t bottom = std::min(top + tile_texts, texts.size()),
                       right = std::min(left + tile_clips, clips.size());
    all.slice(0, top, bottom)
        .slice(1, left, right)
        .copy_(similarity_->forward(texts.slice(top, bottom), clips.slice(left, right), dtype()));
  });
  return all;
}

VTX_INLINE void Retriever::limit_scale() {
  const at::NoGradGuard no_gradients;
  log_scale_.clamp_max_(std::log(detail::largest_logit_scale));
}

}  // namespace vtx
