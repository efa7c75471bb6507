#include <algorithm>
#include <vector>

#include <ATen/ATen.h>

#include <vtx/losses/tight_transformer.hpp>
#include <vtx/nn/keyed.hpp>
#include <vtx/nn/recompute.hpp>

namespace vtx {
namespace detail {

// [sentence, frames…] for each pair, text by text.
VTX_INLINE Ragged pair_sequences(const at::Tensor& sentences, const Ragged& frames) {
  const std::int64_t texts = sentences.size(0);
  Ragged pairs;
  std::vector<std::int64_t> rows;
  for (std::int64_t text = 0; text < texts; ++text) {
    for (std::int64_t clip = 0; clip < frames.size(); ++clip) {
      rows.push_back(text);
      for (std::int64_t row = frames.offsets[clip]; row < frames.offsets[clip + 1]; ++row)
        rows.push_back(texts + row);
      pairs.offsets.push_back(std::ssize(rows));
    }
  }
  pairs.rows = at::cat({sentences, frames.rows}).index_select(0, index_tensor(rows, sentences));
  return pairs;
}

VTX_INLINE at::Tensor pair_dropout_mask(const Ragged& pairs, PairKeys keys, double rate) {
  if (keys.texts.empty()) return {};
  std::vector<Random> row_keys;
  std::int64_t pair = 0;
  for (const Random text : keys.texts) {
    for (Random clip : keys.clips) {
      const Random both = text.fork(clip.next());
      for (std::int64_t row = 0; row < pairs.length(pair); ++row) row_keys.push_back(both.fork(row));
      ++pair;
    }
  }
  return KeyedDropout{rate, row_keys}.mask(pairs.rows);
}

}  // namespace detail

VTX_INLINE TightTransformer::TightTransformer(const HeadShape& shape) {
  RandomWeights weights(shape.random);
  encoder_ = register_module(
      "encoder", std::make_shared<HeadTransformer>(shape, 1 + shape.max_frames, /*branch_scale=*/1));
  norm_ = register_module("norm", std::make_shared<LayerNorm>(weights, "norm", shape.width, 1e-12));
  hidden_ = register_module("hidden", std::make_shared<Linear>(weights, "hidden", shape.width, shape.width));
  logit_ = register_module("logit", std::make_shared<Linear>(weights, "logit", shape.width, 1));
  make_trainable(*this);
}

VTX_INLINE at::Tensor TightTransformer::pair_logits(const at::Tensor& sentences, const Ragged& frames,
                                                    at::ScalarType dtype, PairKeys keys) const {
  const Ragged pairs = detail::pair_sequences(sentences, frames);
  const Ragged first = encoder_->forward(pairs, detail::pair_dropout_mask(pairs, keys, dropout), dtype,
                                         Outputs::first_of_each);
  const at::Tensor hidden = hidden_->forward(norm_->forward(first.rows, dtype),
                                             {.activation = kernels::Activation::quick_gelu, .widen = true});
  return logit_->forward(hidden).view({sentences.size(0), frames.size()});
}

VTX_INLINE at::Tensor TightTransformer::keyed_forward(const Encoded& texts, const Encoded& clips,
                                                      at::ScalarType dtype, PairKeys keys) const {
  const std::int64_t most_pairs = texts.whole.is_cpu() ? 256 : 2048;
  if (!at::GradMode::is_enabled() || texts.size() * clips.size() <= most_pairs)
    return pair_logits(texts.parts.rows, clips.parts, dtype, keys);

  const std::int64_t step = std::max<std::int64_t>(1, most_pairs / clips.size());
  std::vector<at::Tensor> pieces;
  for (std::int64_t first = 0; first < texts.size(); first += step) {
    const std::int64_t count = std::min(step, texts.size() - first);
    const auto own = keys.texts.empty() ? keys.texts : keys.texts.subspan(first, count);
    pieces.push_back(recomputed(
        [this, count, dtype, offsets = clips.parts.offsets, text_keys = std::vector(own.begin(), own.end()),
         clip_keys = std::vector(keys.clips.begin(), keys.clips.end())](const at::Tensor& rows) {
          return pair_logits(rows.slice(0, 0, count), {rows.slice(0, count), offsets}, dtype,
                             {text_keys, clip_keys});
        },
        at::cat({texts.parts.rows.narrow(0, first, count), clips.parts.rows})));
  }
  return at::cat(pieces);
}

}  // namespace vtx
