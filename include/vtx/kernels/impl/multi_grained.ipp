#include <ATen/ATen.h>

#include <vtx/kernels/multi_grained.hpp>
#include <vtx/kernels/product.hpp>

namespace vtx::kernels {
namespace detail {

// A(x) along the first dimension. x is zero where `real`, which broadcasts against it, is false.
VTX_INLINE at::Tensor attend_similarities(const at::Tensor& x, const at::Tensor& real,
                                          const at::Tensor& mixing) {
  const std::int64_t count = x.size(0);
  const at::Tensor shares = at::add(at::where(real, 0.0, -1e4), x, 1 / similarity_temperature).softmax(0);
  const at::Tensor mixed =
      kernels::matmul(mixing.slice(0, 0, count).slice(1, 0, count), x.reshape({count, -1}));
  return (shares * mixed.view(x.sizes())).sum(0);
}

}  // namespace detail

VTX_INLINE at::Tensor plain::multi_grained(const MultiGrainedWeights& weights, const at::Tensor& sentences,
                                           const Ragged& words, const at::Tensor& clips, const Ragged& frames,
                                           at::ScalarType dtype) {
  using detail::attend_similarities;
  const auto dots = [dtype](const at::Tensor& a, const at::Tensor& b) {
    return kernels::matmul(a.to(dtype), b.to(dtype).t());
  };
  // Texts and clips are the last dimensions throughout, so that every softmax vectorises across pairs.
  const auto by_word = [&](const at::Tensor& x) { return words.with(x).padded().transpose(0, 1); };
  const at::Tensor by_frame = frames.padded().transpose(0, 1).flatten(0, 1);  // [frame·clip, width]
  const at::Tensor real_words = words.mask().t().unsqueeze(2);                // [word, text, 1]
  const at::Tensor real_frames = frames.mask().t().unsqueeze(1);              // [frame, 1, clip]
  const auto split_frames = [&](const at::Tensor& x) { return x.unflatten(-1, {-1, frames.size()}); };

  at::Tensor sum = sentences.new_zeros({words.size(), frames.size()});
  if (weights.global.defined()) sum += dots(dots(sentences, weights.global.t()), clips);
  if (weights.word_clip.defined())
    sum += attend_similarities(by_word(dots(words.rows, clips)), real_words, weights.word_clip);
  if (weights.sentence_frame.defined()) {
    sum += attend_similarities(split_frames(dots(sentences, by_frame)).transpose(0, 1), real_frames,
                               weights.sentence_frame);
  }
  if (weights.local.defined()) {
    const at::Tensor grid =
        split_frames(dots(dots(words.rows, weights.local.t()), by_frame));  // [real word, frame, clip]
    const at::Tensor columns = attend_similarities(by_word(grid), real_words.unsqueeze(2),
                                                   weights.column_words);  // [text, frame, clip]
    const at::Tensor rows =
        attend_similarities(grid.transpose(0, 1), real_frames, weights.row_frames);  // [real word, clip]
    sum += (attend_similarities(columns.transpose(0, 1), real_frames, weights.column_summaries) +
            attend_similarities(by_word(rows), real_words, weights.row_summaries)) /
           2;
  }
  return sum / weights.terms();
}

}  // namespace vtx::kernels
