#include <vector>

#include <ATen/ATen.h>
#include <torch/csrc/autograd/custom_function.h>

#include <vtx/kernels/dispatch.hpp>
#include <vtx/kernels/multi_grained.hpp>
#include <vtx/kernels/product.hpp>
#include <vtx/kernels/similarity_attention.hpp>

namespace vtx::kernels {
namespace detail {

// A(x) down each column of each sequence, from [rows, columns] to [sequences, columns]. `penalties`
// [longest, columns], if defined, are added before the softmax.
using AttendSimilarities = at::Tensor (*)(const Ragged& x, const at::Tensor& penalties,
                                          const at::Tensor& mixing);

VTX_INLINE at::Tensor attend_plainly(const Ragged& x, const at::Tensor& penalties, const at::Tensor& mixing) {
  const at::Tensor values = x.padded(), own = mixing.slice(0, 0, x.longest()).slice(1, 0, x.longest());
  const at::Tensor logits =
      penalties.defined() ? values + penalties : values.where(x.mask().unsqueeze(2), padding_penalty);
  return ((logits / similarity_temperature).softmax(1) * own.matmul(values)).sum(1);
}

#ifdef VTX_WITH_KERNELS
// Keeps only x for the backward pass, and pads nothing. The columns are whole blocks of clips.
struct FusedSimilarityAttention : torch::autograd::Function<FusedSimilarityAttention> {
  // A fixed number, so that the sum for the matrix's gradient does not depend on the threads.
  static constexpr std::int64_t tasks = 8, block = simd::grained::block_clips;

  // Calls visit(series, offset in x, offset in the result) for a task's share of the sequences.
  template <class Visit>
  static void each_series(std::int64_t task, const at::Tensor& x, const std::vector<std::int64_t>& offsets,
                          const at::Tensor& penalties, Visit visit) {
    const std::int64_t columns = x.size(1), count = std::ssize(offsets) - 1;
    for (std::int64_t i = task * count / tasks; i < (task + 1) * count / tasks; ++i) {
      for (std::int64_t column = 0; column < columns; column += block) {
        const std::int64_t start = offsets[i] * columns + column, length = offsets[i + 1] - offsets[i];
        const float* own = penalties.numel() > 0 ? simd::data<float>(penalties) + column * length : nullptr;
        visit(simd::grained::Series{simd::data<float>(x) + start, length, columns, own}, start,
              i * columns + column);
      }
    }
  }

  static at::Tensor forward(torch::autograd::AutogradContext* context, const at::Tensor& x,
                            const at::Tensor& mixing, const at::Tensor& penalties, const Ragged& sequences) {
    const simd::grained::Attention<float> attention(mixing, sequences.longest(), similarity_temperature);
    at::Tensor result = at::empty({sequences.size(), x.size(1)});
    simd::share_out(tasks, [&](std::int64_t task) {
      hwy::AlignedVector<float> scratch((mixing.size(0) + 1) * block);
      each_series(task, x, sequences.offsets, penalties, [&](const auto& series, auto /*from*/, auto to) {
        attention(series, scratch.data(), simd::data<float>(result) + to);
      });
    });
    context->save_for_backward({x, mixing, penalties, result});
    context->saved_data["offsets"] = sequences.offsets;
    return result;
  }

  static torch::autograd::variable_list backward(torch::autograd::AutogradContext* context,
                                                 const torch::autograd::variable_list& gradients) {
    const auto saved = context->get_saved_variables();
    const at::Tensor &x = saved[0], &mixing = saved[1], upstream = gradients[0].contiguous();
    const auto offsets = context->saved_data["offsets"].toIntVector();
    const at::Tensor of_x = at::empty_like(x), of_mixing = at::empty({tasks, mixing.size(0), mixing.size(0)});
    simd::share_out(tasks, [&](std::int64_t task) {
      simd::grained::AttentionGradient gradient(mixing, similarity_temperature);
      each_series(task, x, offsets, saved[2], [&](const auto& series, auto from, auto to) {
        gradient.add(series, simd::data<float>(saved[3]) + to, simd::data<float>(upstream) + to,
                     simd::data<float>(of_x) + from);
      });
      gradient.total(simd::data<float>(of_mixing) + task * mixing.numel());
    });
    return {of_x, of_mixing.sum(0), {}, {}};
  }

  static at::Tensor attend(const Ragged& x, const at::Tensor& penalties, const at::Tensor& mixing) {
    const at::Tensor by_block = penalties.defined()
                                    ? penalties.unflatten(1, {-1, block}).transpose(0, 1).contiguous()
                                    : at::empty({0});
    return apply(x.rows.contiguous(), mixing.contiguous(), by_block, x);
  }
};
#endif

// Clips are the last dimension throughout, filled up with zeros to a multiple of `clip_step`.
VTX_INLINE at::Tensor sum_grains(const MultiGrainedWeights& weights, const at::Tensor& sentences,
                                 const Ragged& words, const at::Tensor& clips, const Ragged& frames,
                                 at::ScalarType dtype, AttendSimilarities attend, std::int64_t clip_step) {
  const std::int64_t count = frames.size(), extra = (clip_step - count % clip_step) % clip_step;
  const auto filled = [&](const at::Tensor& x) { return at::constant_pad_nd(x.to(dtype), {0, 0, 0, extra}); };
  const at::Tensor wholes = filled(clips), parts = filled(frames.padded().transpose(0, 1)).flatten(0, 1);
  const at::Tensor penalties =
      at::constant_pad_nd(frames.mask().t().logical_not() * padding_penalty, {0, extra});

  const auto dots = [dtype](const at::Tensor& a, const at::Tensor& b) {
    return kernels::matmul(a.to(dtype), b.to(dtype).t());
  };
  const auto over_words = [&](const at::Tensor& x, const at::Tensor& mixing) {
    return attend(words.with(x), {}, mixing);
  };
  const auto over_frames = [&](const at::Tensor& x, const at::Tensor& mixing) {  // from [rows, frame·clip]
    return attend(Ragged::of_equal(x.unflatten(1, {-1, count + extra})), penalties, mixing);
  };

  at::Tensor sum = sentences.new_zeros({words.size(), count + extra});
  if (weights.global.defined()) sum += dots(dots(sentences, weights.global.t()), wholes);
  if (weights.word_clip.defined()) sum += over_words(dots(words.rows, wholes), weights.word_clip);
  if (weights.sentence_frame.defined()) sum += over_frames(dots(sentences, parts), weights.sentence_frame);
  if (weights.local.defined()) {
    const at::Tensor grid = dots(words.rows, dots(parts, weights.local));
    sum += (over_frames(over_words(grid, weights.column_words), weights.column_summaries) +
            over_words(over_frames(grid, weights.row_frames), weights.row_summaries)) /
           2;
  }
  return sum.slice(1, 0, count) / weights.terms();
}

}  // namespace detail

VTX_INLINE at::Tensor plain::multi_grained(const MultiGrainedWeights& weights, const at::Tensor& sentences,
                                           const Ragged& words, const at::Tensor& clips, const Ragged& frames,
                                           at::ScalarType dtype) {
  return detail::sum_grains(weights, sentences, words, clips, frames, dtype, detail::attend_plainly, 1);
}

VTX_INLINE at::Tensor multi_grained(const MultiGrainedWeights& weights, const at::Tensor& sentences,
                                    const Ragged& words, const at::Tensor& clips, const Ragged& frames,
                                    at::ScalarType dtype) {
#ifdef VTX_WITH_KERNELS
  if (using Fused = detail::FusedSimilarityAttention; is_tunable(sentences))
    return detail::sum_grains(weights, sentences, words, clips, frames, dtype, Fused::attend, Fused::block);
#endif
  // A GPU would round the sums too, which the temperature magnifies a hundredfold.
  return plain::multi_grained(weights, sentences, words, clips, frames,
                              sentences.is_cpu() ? dtype : at::kFloat);
}

}  // namespace vtx::kernels
