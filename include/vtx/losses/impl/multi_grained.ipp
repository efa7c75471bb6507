#include <vtx/kernels/product.hpp>
#include <vtx/losses/multi_grained.hpp>

namespace vtx {
namespace detail {

// A(x) along the first dimension. x is zero where `real`, which broadcasts against it, is false.
VTX_INLINE at::Tensor attend_similarities(const at::Tensor& x, const at::Tensor& real,
                                          const at::Tensor& mixing) {
  constexpr double temperature = 0.01;
  const std::int64_t count = x.size(0);
  const at::Tensor shares = at::add(at::where(real, 0.0, -1e4), x, 1 / temperature).softmax(0);
  const at::Tensor mixed =
      kernels::matmul(mixing.slice(0, 0, count).slice(1, 0, count), x.reshape({count, -1}));
  return (shares * mixed.view(x.sizes())).sum(0);
}

}  // namespace detail

VTX_INLINE MultiGrained::MultiGrained(const HeadShape& shape)
    : global_(register_parameter("global", at::eye(shape.width))),
      local_(register_parameter("local", at::eye(shape.width))),
      word_clip_(register_parameter("word_clip", at::eye(shape.max_words))),
      column_words_(register_parameter("column_words", at::eye(shape.max_words))),
      row_summaries_(register_parameter("row_summaries", at::eye(shape.max_words))),
      sentence_frame_(register_parameter("sentence_frame", at::eye(shape.max_frames))),
      row_frames_(register_parameter("row_frames", at::eye(shape.max_frames))),
      column_summaries_(register_parameter("column_summaries", at::eye(shape.max_frames))) {}

VTX_INLINE at::Tensor MultiGrained::forward(const Encoded& texts, const Encoded& clips,
                                            at::ScalarType dtype) const {
  using detail::attend_similarities;
  const auto dots = [dtype](const at::Tensor& a, const at::Tensor& b) {
    return kernels::matmul(a.to(dtype), b.to(dtype).t());
  };
  // Texts and clips are the last dimensions throughout, so that every softmax vectorises across pairs.
  const auto by_word = [&](const at::Tensor& x) { return texts.parts.with(x).padded().transpose(0, 1); };
  const at::Tensor frames = clips.parts.padded().transpose(0, 1).flatten(0, 1);  // [frame·clip, width]
  const at::Tensor real_words = texts.parts.mask().t().unsqueeze(2);             // [word, text, 1]
  const at::Tensor real_frames = clips.parts.mask().t().unsqueeze(1);            // [frame, 1, clip]
  const auto split_frames = [&](const at::Tensor& x) { return x.unflatten(-1, {-1, clips.size()}); };

  const at::Tensor sentence_clip = dots(dots(texts.whole, global_.t()), clips.whole);
  const at::Tensor word_clip =
      attend_similarities(by_word(dots(texts.parts.rows, clips.whole)), real_words, word_clip_);
  const at::Tensor sentence_frame = attend_similarities(
      split_frames(dots(texts.whole, frames)).transpose(0, 1), real_frames, sentence_frame_);

  const at::Tensor grid =
      split_frames(dots(dots(texts.parts.rows, local_.t()), frames));  // [real word, frame, clip]
  const at::Tensor columns =
      attend_similarities(by_word(grid), real_words.unsqueeze(2), column_words_);  // [text, frame, clip]
  const at::Tensor rows =
      attend_similarities(grid.transpose(0, 1), real_frames, row_frames_);  // [real word, clip]
  const at::Tensor word_frame = attend_similarities(columns.transpose(0, 1), real_frames, column_summaries_) +
                                attend_similarities(by_word(rows), real_words, row_summaries_);
  return (sentence_clip + word_clip + sentence_frame + word_frame / 2) / 4;
}

}  // namespace vtx
