#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numbers>
#include <utility>
#include <vector>

#include <ATen/ATen.h>
#include <torch/csrc/autograd/custom_function.h>

#include <vtx/kernels/dispatch.hpp>
#include <vtx/kernels/panels.hpp>
#include <vtx/kernels/row_product.hpp>
#include <vtx/kernels/word_table.hpp>

namespace vtx::kernels {

#ifdef VTX_WITH_KERNELS

struct WordTable::Packed {
  virtual ~Packed() = default;
  virtual void logits(const at::Tensor& queries, const at::Tensor& out) const = 0;
  /// `slopes` gets ∂loss/∂query = Σ_w p(w)·vector(w) − vector(target). A query's bias may be null.
  virtual void cross_entropy(const at::Tensor& queries, const std::int64_t* targets,
                             const float* const* biases, float* losses, float* slopes) const = 0;
};

namespace simd {

template <class T>
class PackedWords : public WordTable::Packed {
 public:
  explicit PackedWords(const at::Tensor& vectors)
      : words_(vectors.size(0)), width_(vectors.size(1)), vectors_(vectors) {
    for (std::int64_t first = 0; first < words_; first += block_words) {
      const at::Tensor block = vectors.slice(0, first, first + block_words);
      blocks_.push_back({first, block.size(0), Panels<T>(block.t()), Panels<T>(block)});
    }
  }

  void logits(const at::Tensor& queries, const at::Tensor& out) const override {
    share_rows(queries.size(0), most_rows, [&](std::int64_t first, std::int64_t count) {
      const LeftRows<T> rows(MatrixSource(queries), width_, first, count);
      for (const Block& block : blocks_) {
        block.scoring.multiply(rows.left(), count, {data<float>(out) + first * words_ + block.first, words_});
      }
    });
  }

  void cross_entropy(const at::Tensor& queries, const std::int64_t* targets, const float* const* biases,
                     float* losses, float* slopes) const override {
    share_rows(queries.size(0), most_rows, [&](std::int64_t first, std::int64_t count) {
      cross_entropy_of(LeftRows<T>(MatrixSource(queries), width_, first, count).left(), count,
                       targets + first, biases + first, losses + first, slopes + first * width_);
    });
  }

 private:
  // A block's vectors and all that is kept for the rows fit the second-level cache.
  static constexpr std::int64_t block_words = 256, most_rows = 144;

  struct Block {
    std::int64_t first, count;
    Panels<T> scoring, mixing;
  };
  // A softmax that has seen some of the words (Milakov and Gimelshein 2018): total = Σ exp(logit − largest).
  struct Softmax {
    float largest = std::numeric_limits<float>::lowest(), total = 0, target = 0;
  };

  void cross_entropy_of(Left<T> queries, std::int64_t rows, const std::int64_t* targets,
                        const float* const* biases, float* losses, float* slopes) const {
    const at::Tensor score_buffer = buffer_of<float>(rows * block_words);
    const at::Tensor weight_buffer = buffer_of<T>(rows * block_words);
    auto* scores = data<float>(score_buffer);
    auto* weights = data<T>(weight_buffer);
    std::vector<Softmax> softmaxes(rows);
    std::fill_n(slopes, rows * width_, 0);
    for (const Block& block : blocks_) {
      block.scoring.multiply(queries, rows, {scores, block_words});
      for (std::int64_t row = 0; row < rows; ++row) {
        float* own = scores + row * block_words;
        if (biases[row] != nullptr)
          std::transform(own, own + block.count, biases[row] + block.first, own, std::plus());
        const std::int64_t target = targets[row] - block.first;
        if (target >= 0 && target < block.count) softmaxes[row].target = own[target];
        std::fill(own + block.count, own + block_words, std::numeric_limits<float>::lowest());
        add_block(softmaxes[row], own, weights + row * block_words, slopes + row * width_);
      }
      block.mixing.multiply({weights, block_words}, rows, {slopes, width_, /*accumulate=*/true});
    }
    const MatrixSource vectors(vectors_);
    for (std::int64_t row = 0; row < rows; ++row) {
      const auto [largest, total, target] = softmaxes[row];
      losses[row] = std::log(total) + (largest - target);
      float* slope = slopes + row * width_;
      for (std::int64_t i = 0; i < width_; i += lanes) {
        store(hn::MulSub(load(slope + i, width_ - i), hn::Set(floats, 1 / total),
                         rounded(vectors(targets[row]).read(i, width_ - i))),
              slope + i, width_ - i);
      }
    }
  }

  // Turns a block's scores into weights, and brings the earlier sums to their scale.
  HWY_INLINE void add_block(Softmax& softmax, const float* scores, T* weights, float* slope) const {
    Floats largest = load(scores);
    for (std::int64_t i = lanes; i < block_words; i += lanes) largest = hn::Max(largest, load(scores + i));
    if (const float found = hn::ReduceMax(floats, largest); found > softmax.largest) {
      const float shrink = std::exp(softmax.largest - found);
      softmax.largest = found;
      softmax.total *= shrink;
      for (std::int64_t i = 0; i < width_; i += lanes) {
        store(hn::Mul(load(slope + i, width_ - i), hn::Set(floats, shrink)), slope + i, width_ - i);
      }
    }
    largest = hn::Set(floats, softmax.largest);
    Floats total = hn::Zero(floats);
    for (std::int64_t i = 0; i < block_words; i += lanes) {
      const Floats weight = exp_of(hn::Sub(load(scores + i), largest));
      total = hn::Add(total, weight);
      store(weight, weights + i);
    }
    softmax.total += hn::ReduceSum(floats, total);
  }

  // eˣ for x ≤ 0. A cubic for 2^f on [-1/2, 1/2] is good to 2e-4, a twentieth of bf16's rounding. Adding
  // `shift` rounds the power and leaves its biased exponent in the low bits.
  static HWY_INLINE Floats exp_of(Floats x) {
    if constexpr (std::is_same_v<T, float>) return exp_of_negative(x);
    const Floats log2_e = hn::Set(floats, std::numbers::log2e_v<float>),
                 shift = hn::Set(floats, 0x1.8p23F + 127);
    x = hn::Max(hn::Set(floats, -86), x);
    const Floats shifted = hn::MulAdd(x, log2_e, shift), f = hn::MulSub(x, log2_e, hn::Sub(shifted, shift));
    Floats series = hn::Set(floats, 0.0550089F);
    for (const float term : {0.2422110F, std::numbers::ln2_v<float> + 1.357e-4F, 1.0F})
      series = hn::MulAdd(series, f, hn::Set(floats, term));
    const hn::ScalableTag<std::uint32_t> bits;
    return hn::Mul(series, hn::BitCast(floats, hn::ShiftLeft<23>(hn::BitCast(bits, shifted))));
  }

  // As the products read it, so that a certain prediction has no gradient.
  static Floats rounded(Floats values) {
    std::array<T, lanes> stored;
    store(values, stored.data());
    return load(stored.data());
  }

  std::int64_t words_, width_;
  at::Tensor vectors_;
  std::vector<Block> blocks_;
};

struct WordCrossEntropy : torch::autograd::Function<WordCrossEntropy> {
  static at::Tensor forward(torch::autograd::AutogradContext* context, const at::Tensor& queries,
                            const at::Tensor& targets, const float* const* biases,
                            const WordTable::Packed* words) {
    at::Tensor losses = at::empty({queries.size(0)}, at::kFloat);
    const at::Tensor slopes = at::empty(queries.sizes(), at::kFloat);
    words->cross_entropy(queries, targets.const_data_ptr<std::int64_t>(), biases, data<float>(losses),
                         data<float>(slopes));
    context->save_for_backward({slopes});
    return losses;
  }
  static torch::autograd::variable_list backward(torch::autograd::AutogradContext* context,
                                                 const torch::autograd::variable_list& gradients) {
    return {context->get_saved_variables()[0] * gradients[0].unsqueeze(1), {}, {}, {}};
  }
};

}  // namespace simd
#endif

VTX_INLINE WordTable::WordTable(const at::Tensor& vectors, at::ScalarType dtype)
    : vectors_(vectors.detach()), dtype_(vectors.is_cpu() ? dtype : at::kFloat) {
#ifdef VTX_WITH_KERNELS
  if (!is_tunable(vectors)) return;
  simd::with_element_type(dtype,
                          [&]<class T> { packed_ = std::make_shared<simd::PackedWords<T>>(vectors_); });
#endif
}

VTX_INLINE at::Tensor WordTable::logits(const at::Tensor& queries) const {
#ifdef VTX_WITH_KERNELS
  if (packed_ && is_tunable(queries) && queries.size(1) == vectors_.size(1)) {
    at::Tensor out = at::empty({queries.size(0), vectors_.size(0)}, at::kFloat);
    packed_->logits(queries, out);
    return out;
  }
#endif
  return plain::row_product(queries.detach(), vectors_.t(), dtype_);
}

VTX_INLINE at::Tensor WordTable::cross_entropy(const at::Tensor& queries, const at::Tensor& targets,
                                               const WordBias& bias) const {
#ifdef VTX_WITH_KERNELS
  if (packed_ && is_tunable(queries) && queries.size(1) == vectors_.size(1)) {
    TORCH_CHECK(targets.numel() == queries.size(0) && targets.min().item<std::int64_t>() >= 0 &&
                    targets.max().item<std::int64_t>() < vectors_.size(0),
                "each row needs a target below ", vectors_.size(0));
    std::vector<const float*> biases(queries.size(0));
    if (const auto& [values, rows] = bias; values.defined()) {
      TORCH_CHECK(values.is_contiguous() && values.size(1) == vectors_.size(0) &&
                      rows.numel() == queries.size(0) && rows.min().item<std::int64_t>() >= 0 &&
                      rows.max().item<std::int64_t>() < values.size(0),
                  "each query needs a contiguous row of ", vectors_.size(0), " biases");
      const auto row_of = rows.accessor<std::int64_t, 1>();
      for (std::int64_t i = 0; i < queries.size(0); ++i)
        biases[i] = values.const_data_ptr<float>() + row_of[i] * values.size(1);
    }
    return simd::WordCrossEntropy::apply(queries, targets.contiguous(), std::as_const(biases).data(),
                                         packed_.get());
  }
#endif
  return plain::word_cross_entropy(queries, vectors_, targets, dtype_, bias);
}

VTX_INLINE at::Tensor plain::word_cross_entropy(const at::Tensor& queries, const at::Tensor& vectors,
                                                const at::Tensor& targets, at::ScalarType dtype,
                                                const WordBias& bias) {
  return at::cross_entropy_loss(bias.added_to(plain::row_product(queries, vectors.t(), dtype)), targets, {},
                                at::Reduction::None);
}

}  // namespace vtx::kernels
