#include <algorithm>
#include <cmath>
#include <utility>

#include <vtx/encoders/clip_text.hpp>
#include <vtx/encoders/encode_samples.hpp>
#include <vtx/encoders/encode_texts.hpp>
#include <vtx/encoders/padding.hpp>
#include <vtx/losses/cosine.hpp>
#include <vtx/models/retriever.hpp>

namespace vtx {
namespace detail {

inline constexpr double largest_logit_scale = 100;

VTX_INLINE at::Tensor row_masks(const at::Tensor& masks, const Ragged& sequences) {
  return masks.defined() ? masks.index_select(0, sequences.owners()) : masks;
}

// The clips that could not be read have no frames, and a temporal encoder never sees them.
VTX_INLINE Ragged relate_frames(const TemporalEncoder& temporal, const Ragged& frames, at::ScalarType dtype) {
  Ragged present = frames;
  present.offsets.erase(std::ranges::unique(present.offsets).begin(), present.offsets.end());
  return present.size() == 0 ? frames : frames.with(temporal.forward(present, dtype).rows);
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
  const TensorMap clip_text = dynamic_cast<const ClipText*>(&text) != nullptr ? state_of(text) : TensorMap();
  const auto shape = [&](std::string_view part) {
    return HeadShape{width, parts_.max_words, parts_.frames.max_frames, random.fork(part), clip_text};
  };
  temporal_ = head_->register_module("temporal", parts_.temporal.make(shape("temporal")));
  similarity_ = head_->register_module("similarity", parts_.similarity.make(shape("similarity")));
  if (!similarity_->gives_logits()) {
    // CLIP starts at a temperature of 0.07 and ends at its limit.
    log_scale_ = head_->register_parameter(
        "log_scale", at::full({}, std::log(projects ? 1 / 0.07 : detail::largest_logit_scale)));
  }
  head_->to(visual.runtime.device);
  eval();
}

VTX_INLINE void Retriever::standardise_on(const at::Tensor& frames, const at::Tensor& tokens) {
  if (!frame_projection_) return;
  frame_projection_->standardise_on(frames);
  token_projection_->standardise_on(tokens);
}

VTX_INLINE void Retriever::start_projections(const at::Tensor& frame_map, const at::Tensor& frame_bias,
                                             const at::Tensor& token_map, const at::Tensor& token_bias) {
  if (!frame_projection_) throw Error("the towers are compared directly, so there is no projection to start");
  frame_projection_->start_from(frame_map, frame_bias);
  token_projection_->start_from(token_map, token_bias);
}

VTX_INLINE Encoded Retriever::text_features(const Ragged& ids) const {
  if (!pads()) return parts_.text->forward(ids);
  const PaddedIds padded(ids, padded_length());
  return padded.merge(parts_.text->forward(padded.both));
}

VTX_INLINE Encoded Retriever::text_features(std::span<const std::string> texts,
                                            const TensorCache& cache) const {
  return pads() ? encode_padded_texts(*parts_.text, texts, padded_length(), cache)
                : encode_texts(*parts_.text, texts, parts_.max_words, cache);
}

VTX_INLINE at::Tensor Retriever::blank_frame() const {
  const std::scoped_lock lock(blank_mutex_);
  if (!parts_.visual->is_frozen()) {
    blank_frame_.reset();
    return encode_blank_frame(*parts_.visual);
  }
  if (!blank_frame_.defined()) blank_frame_ = encode_blank_frame(*parts_.visual);
  return blank_frame_;
}

VTX_INLINE Encoded Retriever::embed_clips(const Ragged& frames, KeyedDropout dropout) const {
  const std::int64_t most = parts_.frames.max_frames;
  const bool fills = pads() && frames.offsets.back() < frames.size() * most;
  const Ragged given = frames.on(device());
  Ragged shared = fills ? fill_up(given, blank_frame(), most) : given;
  if (frame_projection_) {
    shared.rows = frame_projection_->forward(shared.rows,
                                             detail::row_masks(dropout.mask(shared.rows), shared), dtype());
  }
  Ragged real = shared;
  if (fills) {
    const at::Tensor starts = index_tensor(shared.offsets, shared.rows).index_select(0, given.owners());
    real = frames.with(shared.rows.index_select(0, starts + given.positions()));
  }
  const Ragged related = detail::relate_frames(*temporal_, real, dtype());
  // As in X-CLIP's code, the unit frames are those from before the temporal encoder.
  return {unit_length(related.with(unit_length(related.rows)).means()),
          similarity_->grain() == Grain::raw ? related : shared.with(unit_length(shared.rows))};
}

VTX_INLINE Encoded Retriever::embed_texts(const Encoded& features, KeyedDropout dropout) const {
  const Encoded given = features.on(device());
  const at::Tensor masks = dropout.mask(given.whole);
  const auto project = [&](const at::Tensor& rows, const at::Tensor& mask) {
    return token_projection_ ? token_projection_->forward(rows, mask, dtype()) : rows.to(at::kFloat);
  };
  const at::Tensor sentences = project(given.whole, masks);
  if (similarity_->grain() == Grain::raw)
    return {unit_length(sentences), Ragged::of_equal(sentences.unsqueeze(1))};
  const Ragged& tokens = given.parts;
  return {unit_length(sentences),
          tokens.with(unit_length(project(tokens.rows, detail::row_masks(masks, tokens))))};
}

VTX_INLINE Encoded Retriever::embed(std::span<const Sample> samples, const TensorCache& cache,
                                    Problems& problems) const {
  const at::NoGradGuard no_gradients;
  return embed_clips(encode_samples(*parts_.visual, samples, {parts_.frames, cache}, problems)).on(at::kCPU);
}

VTX_INLINE Encoded Retriever::embed(std::span<const std::string> queries, const TensorCache& cache) const {
  const at::NoGradGuard no_gradients;
  return embed_texts(text_features(queries, cache)).on(at::kCPU);
}

VTX_INLINE at::Tensor Retriever::logits(const Encoded& texts, const Encoded& clips, PairKeys keys) const {
  const at::Tensor unscaled = similarity_->keyed_forward(texts, clips, dtype(), keys);
  return log_scale_.defined() ? log_scale_.exp() * unscaled : unscaled;
}

VTX_INLINE at::Tensor Retriever::scores(const Encoded& texts, const Encoded& clips) const {
  return similarity_->scores(texts.on(device()), clips.on(device()), dtype()).cpu();
}

VTX_INLINE bool Retriever::reads_parts() const { return parts_.similarity.kind != Cosine::kind; }

VTX_INLINE double Retriever::logit_scale() const {
  return log_scale_.defined() ? std::exp(log_scale_.item<double>()) : 1;
}

VTX_INLINE void Retriever::limit_scale() {
  const at::NoGradGuard no_gradients;
  if (log_scale_.defined()) log_scale_.clamp_max_(std::log(detail::largest_logit_scale));
}

}  // namespace vtx
