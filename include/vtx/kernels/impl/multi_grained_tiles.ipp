// A block of clips is packed once and stays in the second-level cache while the words pass by.
#include <vtx/kernels/multi_grained.hpp>

#ifdef VTX_WITH_KERNELS

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>
#include <span>
#include <vector>

#include <ATen/ATen.h>

#include <vtx/kernels/similarity_attention.hpp>

namespace vtx::kernels {
namespace simd::grained {

/// Up to `block_clips` clips, as right operands of `block_clips` columns for the clip and then for each
/// frame.
template <class T>
struct ClipBlock {
  std::span<const std::int64_t> clips;
  std::int64_t frames = 0;       ///< of the longest clip; the others go on with zeros
  std::vector<float> penalties;  // empty if all are as long
  Panels<T> for_sentences;       ///< Gv, f₁, f₂, …
  Panels<T> for_words;           ///< v, Lf₁, Lf₂, …

  std::int64_t columns() const { return (1 + frames) * block_clips; }
  Series over_frames(const float* first) const {
    return {first, frames, block_clips, penalties.empty() ? nullptr : penalties.data()};
  }
};

/// Texts as left operands.
template <class T>
class TextRows {
 public:
  TextRows(const at::Tensor& sentences, const Ragged& words)
      : offsets(words.offsets), sentences_(operand(sentences)), words_(operand(words.rows)) {}

  std::vector<std::int64_t> offsets;
  Left<T> sentences_from(std::int64_t text) const { return from(sentences_, text); }
  Left<T> words_from(std::int64_t text) const { return from(words_, offsets[text]); }

 private:
  static at::Tensor operand(const at::Tensor& rows) {
    const at::Tensor even = rows.size(1) % 2 == 0 ? rows : at::constant_pad_nd(rows, {0, 1});
    return even.to(sizeof(T) == 4 ? at::kFloat : at::kBFloat16).contiguous();
  }
  static Left<T> from(const at::Tensor& rows, std::int64_t first) {
    return {data<T>(rows) + first * rows.size(1), rows.size(1)};
  }

  at::Tensor sentences_, words_;
};

template <class T>
class Scorer {
 public:
  Scorer(const MultiGrainedWeights& weights, std::int64_t width, std::int64_t most_words,
         std::int64_t most_frames)
      : weights_(weights),
        width_(width),
        longest_(std::max(most_words, most_frames)),
        word_clip_(weights.word_clip, most_words, similarity_temperature),
        column_words_(weights.column_words, most_words, similarity_temperature),
        row_summaries_(weights.row_summaries, most_words, similarity_temperature),
        sentence_frame_(weights.sentence_frame, most_frames, similarity_temperature),
        row_frames_(weights.row_frames, most_frames, similarity_temperature),
        column_summaries_(weights.column_summaries, most_frames, similarity_temperature) {
    if (weights.global.defined()) global_ = Panels<T>(weights.global.t());
    if (weights.local.defined()) local_ = Panels<T>(weights.local.t());
  }

  /// `chosen` is in order of falling length.
  ClipBlock<T> pack(const at::Tensor& clips, const Ragged& frames,
                    std::span<const std::int64_t> chosen) const {
    ClipBlock<T> block{chosen, frames.length(chosen.front())};
    const at::Tensor own = at::zeros({block.columns(), width_});
    const auto copy = [&](const at::Tensor& from, std::int64_t row, std::int64_t to) {
      std::copy_n(data<float>(from) + row * width_, width_, data<float>(own) + to * width_);
    };
    if (frames.length(chosen.back()) < block.frames)
      block.penalties.assign(block.frames * block_clips, padding_penalty);
    for (std::int64_t lane = 0; lane < std::ssize(chosen); ++lane) {
      copy(clips, chosen[lane], lane);
      for (std::int64_t frame = 0; frame < frames.length(chosen[lane]); ++frame) {
        copy(frames.rows, frames.offsets[chosen[lane]] + frame, (1 + frame) * block_clips + lane);
        if (!block.penalties.empty()) block.penalties[frame * block_clips + lane] = 0;
      }
    }
    const auto transformed = [&](const Panels<T>& matrix, std::int64_t first, std::int64_t count) {
      at::Tensor rows = own.clone();
      matrix.multiply(LeftRows<T>(MatrixSource(own), width_, first, count).left(), count,
                      {data<float>(rows) + first * width_, width_});
      return rows;
    };
    const at::Tensor coarse = weights_.global.defined() ? transformed(global_, 0, block_clips) : own;
    const at::Tensor fine = weights_.local.defined()
                                ? transformed(local_, block_clips, block.frames * block_clips)
                                : own.slice(0, 0, weights_.word_clip.defined() ? block_clips : 0);
    block.for_sentences = Panels<T>(coarse.t());
    block.for_words = Panels<T>(fine.t());
    return block;
  }

  /// Writes the block's columns of the rows `first` to `last` of `scores`.
  void score(const ClipBlock<T>& block, const TextRows<T>& texts, std::int64_t first, std::int64_t last,
             Target scores) const {
    constexpr std::int64_t grid_rows = 96;
    const std::int64_t columns = block.columns();
    const at::Tensor coarse = buffer_of<float>((last - first) * columns),
                     grid = buffer_of<float>(std::max(grid_rows, longest_) * columns),
                     summaries = buffer_of<float>(longest_ * block_clips),
                     scratch = buffer_of<T>((longest_ + 1) * block_clips);
    const auto terms = static_cast<float>(weights_.terms());
    const auto& offsets = texts.offsets;
    block.for_sentences.multiply(texts.sentences_from(first), last - first, {data<float>(coarse), columns});
    for (std::int64_t text = first; text < last;) {
      std::int64_t end = text + 1;
      const std::int64_t top = offsets[text];
      while (end < last && offsets[end + 1] - top <= grid_rows) ++end;
      block.for_words.multiply(texts.words_from(text), offsets[end] - top, {data<float>(grid), columns});
      for (; text < end; ++text) {
        const Series words{data<float>(grid) + (offsets[text] - top) * columns,
                           offsets[text + 1] - offsets[text], columns};
        const auto sums = sum_terms(block, data<float>(coarse) + (text - first) * columns, words,
                                    data<float>(summaries), data<T>(scratch));
        for (std::size_t lane = 0; lane < block.clips.size(); ++lane)
          scores.first[text * scores.stride + block.clips[lane]] = sums[lane] / terms;
      }
    }
  }

 private:
  // `sentence` is one text's row of products with the block, and `words` the start of each word's.
  std::array<float, block_clips> sum_terms(const ClipBlock<T>& block, const float* sentence,
                                           const Series& words, float* summaries, T* scratch) const {
    std::array<float, block_clips> sums{}, term{};
    const auto add = [&](const Attention<T>& attention, const Series& series, float weight) {
      attention(series, scratch, term.data());
      for (std::int64_t lane = 0; lane < block_clips; ++lane) sums[lane] += weight * term[lane];
    };
    if (weights_.global.defined()) std::copy_n(sentence, block_clips, sums.begin());
    if (weights_.word_clip.defined()) add(word_clip_, words, 1);
    if (weights_.sentence_frame.defined()) add(sentence_frame_, block.over_frames(sentence + block_clips), 1);
    if (!weights_.local.defined()) return sums;

    const float* grid = words.first + block_clips;
    for (std::int64_t word = 0; word < words.count; ++word)
      row_frames_(block.over_frames(grid + word * words.stride), scratch, summaries + word * block_clips);
    add(row_summaries_, {summaries, words.count, block_clips}, 0.5F);
    for (std::int64_t frame = 0; frame < block.frames; ++frame) {
      column_words_({grid + frame * block_clips, words.count, words.stride}, scratch,
                    summaries + frame * block_clips);
    }
    add(column_summaries_, block.over_frames(summaries), 0.5F);
    return sums;
  }

  const MultiGrainedWeights& weights_;
  std::int64_t width_, longest_;
  Attention<T> word_clip_, column_words_, row_summaries_, sentence_frame_, row_frames_, column_summaries_;
  Panels<T> global_, local_;
};

}  // namespace simd::grained

VTX_INLINE at::Tensor multi_grained_in_tiles(const MultiGrainedWeights& weights, const at::Tensor& sentences,
                                             const Ragged& words, const at::Tensor& clips,
                                             const Ragged& frames, at::ScalarType dtype) {
  using namespace simd;
  using grained::block_clips;
  const at::NoGradGuard no_gradients;
  const std::int64_t texts = words.size(), count = frames.size();
  TORCH_CHECK(clips.size(1) == sentences.size(1), "texts and clips differ in width");
  at::Tensor scores = at::empty({texts, count});
  const at::Tensor clip_rows = clips.to(at::kFloat).contiguous();
  const Ragged frame_rows = frames.with(frames.rows.to(at::kFloat).contiguous());
  // Clips of one length share a block, so little is computed on frames that are not there.
  std::vector<std::int64_t> order(count);
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::int64_t clip) { return frames.length(clip); });

  with_element_type(dtype, [&]<class T> {
    const grained::Scorer<T> scorer(weights, clips.size(1), words.longest(), frames.longest());
    std::vector<grained::ClipBlock<T>> blocks(divide_up(count, block_clips));
    share_out(std::ssize(blocks), [&](std::int64_t block) {
      const std::int64_t first = block * block_clips;
      blocks[block] = scorer.pack(clip_rows, frame_rows,
                                  std::span(order).subspan(first, std::min(block_clips, count - first)));
    });
    constexpr std::int64_t slab_texts = 576, task_texts = 96;
    for (std::int64_t top = 0; top < texts; top += slab_texts) {
      const std::int64_t size = std::min(slab_texts, texts - top), down = divide_up(size, task_texts);
      const grained::TextRows<T> slab(sentences.narrow(0, top, size), words.slice(top, top + size));
      share_out(std::ssize(blocks) * down, [&](std::int64_t task) {
        const std::int64_t first = task % down * task_texts;
        scorer.score(blocks[task / down], slab, first, std::min(first + task_texts, size),
                     {data<float>(scores) + top * count, count});
      });
    }
  });
  return scores;
}

}  // namespace vtx::kernels

#endif
