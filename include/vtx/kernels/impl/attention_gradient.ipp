#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include <ATen/ATen.h>

#include <vtx/kernels/attention.hpp>
#include <vtx/kernels/attention_gradient.hpp>
#include <vtx/kernels/blocked.hpp>
#include <vtx/kernels/dispatch.hpp>
#include <vtx/kernels/saved.hpp>

namespace vtx::kernels {

#ifdef VTX_WITH_KERNELS
namespace simd {

// One head of one sequence at a time. The softmax weights P are computed again rather than kept. With
// dP = dO·Vᵀ and dS = P ⊙ (dP − Σ P ⊙ dP)/√size: dV = Pᵀ·dO, dQ = dS·K and dK = dSᵀ·Q.
template <class T>
class HeadGradient {
 public:
  struct Operands {
    RowView<T> queries, keys, values;
  };

  HeadGradient(std::int64_t size, std::int64_t most_queries, std::int64_t most_keys)
      : size_(size),
        stride_(round_up(most_keys, lanes)),
        scores_(most_queries * stride_),
        weight_gradients_(scores_.size()),
        sums_(std::max(most_queries, most_keys) * size),
        weights_(scores_.size()),
        score_gradients_(scores_.size()) {}

  void run(const Operands& given, RowView<T> dy, std::int64_t queries, std::int64_t keys, bool causal,
           const Operands& gradients) {
    transposed_panels<T>(size_, keys, given.keys)
        .multiply(given.queries.left(), queries, {scores_.data(), stride_});
    transposed_panels<T>(size_, keys, given.values)
        .multiply(dy.left(), queries, {weight_gradients_.data(), stride_});
    for (std::int64_t row = 0; row < queries; ++row)
      through_softmax(row * stride_, causal ? std::min(keys, row + 1) : keys, keys);

    const RowView<T> weights{weights_.data(), stride_}, score_gradients{score_gradients_.data(), stride_};
    const Target sums{sums_.data(), size_};
    Panels<T>(keys, size_, given.keys).multiply(score_gradients.left(), queries, sums);
    store_sums(queries, gradients.queries);
    Panels<T>(queries, size_, given.queries).multiply_transposed({queries, keys, score_gradients}, sums);
    store_sums(keys, gradients.keys);
    Panels<T>(queries, size_, dy).multiply_transposed({queries, keys, weights}, sums);
    store_sums(keys, gradients.values);
  }

 private:
  // Writes one row of P and of dS, which are zero from `visible` on.
  void through_softmax(std::int64_t start, std::int64_t visible, std::int64_t columns) {
    float* scores = &scores_[start];
    const float* given = &weight_gradients_[start];
    T *weights = &weights_[start], *score_gradients = &score_gradients_[start];
    const Floats scale = hn::Set(floats, 1 / std::sqrt(static_cast<float>(size_)));
    Floats largest = hn::Set(floats, std::numeric_limits<float>::lowest());
    for (std::int64_t i = 0; i < visible; i += lanes)
      largest = hn::Max(largest, hn::LoadNOr(largest, floats, scores + i, visible - i));
    largest = hn::MaxOfLanes(floats, largest);

    Floats total = hn::Zero(floats), expected = total;
    for (std::int64_t i = 0; i < columns; i += lanes) {
      const Floats weight =
          hn::IfThenElseZero(hn::FirstN(floats, std::clamp<std::int64_t>(visible - i, 0, lanes)),
                             exp_of_negative(hn::Mul(hn::Sub(load(scores + i), largest), scale)));
      total = hn::Add(total, weight);
      expected = hn::MulAdd(weight, load(given + i, columns - i), expected);
      store(weight, scores + i);
    }
    const Floats share = hn::Set(floats, 1 / hn::ReduceSum(floats, total));
    expected = hn::Mul(hn::SumOfLanes(floats, expected), share);
    for (std::int64_t i = 0; i < columns; i += lanes) {
      const Floats weight = hn::Mul(load(scores + i), share);
      store(weight, weights + i);
      store(hn::Mul(hn::Mul(weight, scale), hn::Sub(load(given + i, columns - i), expected)),
            score_gradients + i);
    }
  }

  void store_sums(std::int64_t rows, RowView<T> to) const {
    const std::int64_t size = size_;
    const float* from = sums_.data();
    for (std::int64_t row = 0; row < rows; ++row, from += size) {
      for (std::int64_t i = 0; i < size; i += lanes) store(load(from + i, size - i), to[row] + i, size - i);
    }
  }

  std::int64_t size_, stride_;
  hwy::AlignedVector<float> scores_, weight_gradients_, sums_;
  hwy::AlignedVector<T> weights_, score_gradients_;
};

struct TrainedAttention : torch::autograd::Function<TrainedAttention> {
  struct Layout {
    Ragged queries, keys;  // without their rows
    std::int64_t heads;
    bool causal;
  };

  static at::Tensor forward(torch::autograd::AutogradContext* context, const at::Tensor& queries,
                            const at::Tensor& keys, const at::Tensor& values, const Layout& layout) {
    context->save_for_backward({queries, keys, values});
    save_value(context, layout);
    return kernels::attention(layout.queries.with(queries), layout.keys.with(keys), values, layout.heads,
                              layout.causal);
  }

  static torch::autograd::variable_list backward(torch::autograd::AutogradContext* context,
                                                 const torch::autograd::variable_list& gradients) {
    const auto given = context->get_saved_variables();
    const auto& layout = saved_value<Layout>(context);
    const at::Tensor dy = gradients[0].contiguous();
    const std::int64_t heads = layout.heads, size = dy.size(1) / heads;
    torch::autograd::variable_list result(4);
    for (int i = 0; i < 3; ++i) result[i] = at::empty(given[i].sizes(), dy.options());
    with_element_type(dy.scalar_type(), [&]<class T> {
      at::parallel_for(0, layout.keys.size() * heads, 1, [&](std::int64_t first, std::int64_t last) {
        HeadGradient<T> kernel(size, layout.queries.longest(), layout.keys.longest());
        for (std::int64_t task = first; task < last; ++task) {
          const std::int64_t sequence = task / heads;
          const auto rows_of = [&](const at::Tensor& x, const Ragged& sequences) {
            return RowView<T>::of(x).from(sequences.offsets[sequence], task % heads * size);
          };
          const auto operands = [&](const torch::autograd::variable_list& of) {
            return typename HeadGradient<T>::Operands{
                rows_of(of[0], layout.queries), rows_of(of[1], layout.keys), rows_of(of[2], layout.keys)};
          };
          kernel.run(operands(given), rows_of(dy, layout.queries), layout.queries.length(sequence),
                     layout.keys.length(sequence), layout.causal, operands(result));
        }
      });
    });
    return result;
  }
};

}  // namespace simd
#endif

VTX_INLINE at::Tensor differentiable_attention(const Ragged& queries, const Ragged& keys,
                                               const at::Tensor& values, std::int64_t heads, bool causal) {
#ifdef VTX_WITH_KERNELS
  const auto matches = [&](const Ragged& sequences) {
    return sequences.rows.options().type_equal(values.options()) && sequences.rows.stride(1) == 1 &&
           sequences.rows.size(0) == sequences.offsets.back() && sequences.rows.size(1) == values.size(1) &&
           sequences.size() == keys.size();
  };
  if (is_tunable(values) && values.size(1) % (2 * heads) == 0 &&
      std::ranges::all_of(std::array{queries, keys, keys.with(values)}, matches)) {
    return simd::TrainedAttention::apply(
        queries.rows, keys.rows, values,
        simd::TrainedAttention::Layout{queries.with({}), keys.with({}), heads, causal});
  }
#endif
  return plain::attention(queries, keys, values, heads, causal);
}

}  // namespace vtx::kernels
